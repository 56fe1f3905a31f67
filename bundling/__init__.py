"""Rebuilds the bundled model: `python -m bundling --help`. It may import any package of ours, and is not installed."""
