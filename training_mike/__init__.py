"""Training, scoring and comparing knowledge-grounded conversation models.

A run of run_mike.py goes from `arguments` (flags and recipes, listed in `settings`) to `job`, which loads the `data`,
calls `building` and the `trainer`, and scores with `metrics`. `output` and `ownership` guard the output folder, and
`comparison` holds the commands that set several runs side by side.

This package imports `modeling_mike` and `dataset_scripts`, and no other of ours.
"""
