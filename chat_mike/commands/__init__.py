"""The `mike` command: `cli` picks a subcommand, each has a module, and `options` has the flags that they share.

`terminal` and `session` are the front of `mike chat`, and `listening` runs the two servers.
"""
