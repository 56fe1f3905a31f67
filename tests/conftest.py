import pytest

import tiny


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def seq2seq(tmp_path_factory):
    return tiny.save_seq2seq(tmp_path_factory.mktemp("seq2seq"))


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory, encoder, seq2seq):
    """The folder of a saved, untrained model."""
    folder = tmp_path_factory.mktemp("checkpoint")
    for part in tiny.build(encoder, seq2seq):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture
def conversations():
    return tiny.conversations()
