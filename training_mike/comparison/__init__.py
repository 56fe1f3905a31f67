"""The commands that set systems side by side: `mike compare`, `show`, `sheet` and `tally`.

`compare` goes from a `plan` to its `runs`, whose predictions become `rows`, `tables` and `plots`. They may import all
of `training_mike`, and nothing else in it imports them.
"""
