"""The subcommands of `mike` that work on documents, one a module, and in `options` the flags that they share.

They may import all of `chat_mike`. Only `cli` imports them, and only the one that was asked for.
"""
