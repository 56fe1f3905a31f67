"""What every run in test_resuming.py needs. The server that forks them loads it once, which saves each many seconds."""

import gc

import pytest  # noqa: F401
from transformers import BertModel  # noqa: F401

import run_mike  # noqa: F401
from training_mike.metrics.meteor import load_wordnet

if load_wordnet():
    load_wordnet()._data_file_map.clear()  # The runs must not share a position in an open file.
gc.freeze()
