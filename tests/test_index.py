import json

import pytest
import tiny
import torch
from picking import always_pick_a_sentence
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

from chat_mike.cli import main
from chat_mike.commands.loading import load_knowledge, load_pipeline
from chat_mike.documents import DocumentError
from chat_mike.index import Document, Index
from chat_mike.index_file import load_index
from chat_mike.session import Session
from chat_mike.shortlist import POOL_SIZE, shortlist
from modeling_mike import KnowledgeGroundedChatPipeline

TITLES = ["Green tea", "Tea", "The history of skis", "Bees", *(f"The part {number}" for number in range(96))]


@pytest.fixture(scope="module")
def chat(checkpoint):
    return load_pipeline(checkpoint)


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    lines = [
        {"title": f"Hive {hive}", "text": f"Bee {bee} of {hive} dances."} for hive in range(9) for bee in range(20)
    ]
    return tiny.write_jsonl(tmp_path_factory.mktemp("notes") / "notes.jsonl", lines)


@pytest.fixture
def saved(tmp_path, checkpoint, notes):
    assert main(["index", checkpoint, "--knowledge", notes, "--output", str(tmp_path / "notes.index")]) == 0
    return tmp_path / "notes.index"


@pytest.fixture
def large():
    """A hundred documents of fifty sentences, with unrelated vectors."""
    documents = [Document(title, "notes.txt", [f"Sentence {number}." for number in range(50)]) for title in TITLES]
    return Index(documents, normalize(torch.randn(5000, 64, generator=torch.Generator().manual_seed(0))))


def test_a_title_is_one_document_without_repeats(chat):
    found = [("Tea", "Hot."), ("Bees", "Busy."), ("Tea", "Hot."), ("Tea", "Wet.")]
    index = Index.build([{"title": title, "text": text, "source": "a.txt"} for title, text in found], chat)
    assert [(index[row]["text"], index[row]["position"]) for row in range(len(index))] == [
        ("Hot.", 0),
        ("Wet.", 1),
        ("Busy.", 0),
    ]


def test_an_index_answers_as_the_pipeline_does_and_encodes_no_sentence_again(checkpoint, chat, saved, monkeypatch):
    fresh, read = load_pipeline(checkpoint), []
    original = fresh.model.encoder.read
    monkeypatch.setattr(fresh.model.encoder, "read", lambda chunk: read.extend(chunk) or original(chunk))
    index = load_knowledge([saved], fresh)
    turn = Session(fresh, index, "Bees").answer("Who dances?", generate=False)
    knowledge = [index[row] for row in turn.pool]
    assert len(knowledge) <= POOL_SIZE < len(index) == 180
    assert read.count(fresh.processor.utterance_tokens("Who dances?", "Bees")) == 1
    assert not {fresh.processor.sentence_tokens(s["title"], s["text"]) for s in knowledge} & set(read)

    def scores(out):
        return {str(candidate["knowledge"]): candidate["score"] for candidate in out["candidates"]}

    question = {"messages": [{"role": "user", "content": "Who dances?"}], "knowledge": knowledge, "topic": "Bees"}
    assert scores(turn.output) == pytest.approx(scores(chat(question, generate=False)), rel=1e-4)


def test_an_index_of_another_encoder_or_processor_is_refused(checkpoint, saved):
    other = load_pipeline(checkpoint)
    other.processor.max_sentence_tokens += 1
    with pytest.raises(DocumentError, match="made with another processor"):
        load_index(saved, other)
    with torch.no_grad():
        next(other.model.encoder.parameters())[0, 0] += 1
    with pytest.raises(DocumentError, match="made with another encoder"):
        load_index(saved, other)


@pytest.mark.parametrize(
    ("metadata", "tensors", "cause"),
    [
        ({"format_version": "2"}, {}, "has format version 2"),
        ({"format": "pt"}, {}, "not an index"),
        ({}, {"vectors": torch.zeros(3, 32)}, "its vectors do not match"),
        ({}, {"documents": torch.tensor(list(json.dumps([1]).encode()), dtype=torch.uint8)}, "is damaged"),
    ],
)
def test_an_altered_index_is_refused(chat, saved, metadata, tensors, cause):
    with safe_open(saved, "pt") as file:
        save_file(load_file(saved) | tensors, saved.with_name("altered"), file.metadata() | metadata)
    with pytest.raises(DocumentError, match=cause):
        load_index(saved.with_name("altered"), chat)


def test_a_cut_off_index_and_one_among_documents_are_refused(chat, saved, notes):
    with pytest.raises(DocumentError, match="cannot be mixed"):
        load_knowledge([saved.with_name("notes.txt"), saved], chat)
    cut_off = saved.with_suffix(".safetensors")
    cut_off.write_bytes(saved.read_bytes()[:-10])
    with pytest.raises(DocumentError, match="or a damaged one"):
        load_knowledge([cut_off], chat)


def test_only_an_index_is_overwritten(checkpoint, saved, capsys):
    document = saved.with_name("tea.txt")
    document.write_text("Tea is hot.")
    command = ["index", checkpoint, "--knowledge", str(document), "--output"]
    assert main([*command, str(document)]) == 1
    assert "exists and is not an index" in capsys.readouterr().err
    assert document.read_text() == "Tea is hot."
    assert main([*command, str(saved)]) == 0
    assert "Indexed 1 sentence from 1 document" in capsys.readouterr().out
    assert sorted(file.name for file in saved.parent.iterdir()) == ["notes.index", "tea.txt"]


def test_the_shortlist_has_the_passage_like_the_utterance_and_what_follows_the_picks(large):
    pool = shortlist(large, "Go on.", large.vectors[1010], None, [3020, 2020])
    assert {*range(1008, 1014), *range(2020, 2029), *range(3020, 3024)} <= set(pool)
    assert pool == sorted(pool)
    assert 90 <= len(pool) <= POOL_SIZE
    assert all(row - 1 in pool or row + 1 in pool for row in pool)


def test_the_shortlist_has_sentences_like_the_picks(large):
    large.vectors[4020] = large.vectors[2020]
    assert 4020 in shortlist(large, "Go on.", large.vectors[1010], None, [2020])
    assert 4020 not in shortlist(large, "Go on.", large.vectors[1010], None, [])


def test_the_shortlist_has_the_openings_of_documents_that_are_named(large):
    openings = {*range(8), *range(150, 158)}
    assert openings <= set(shortlist(large, "And green teas?", large.vectors[1010], "Bee", []))
    assert not openings & set(shortlist(large, "Go on.", large.vectors[1010], None, []))


def test_titles_match_by_their_rarer_words(large):
    assert large.titles.search("Is green tea healthy?", 3) == [0, 1]
    assert large.titles.search("Tell me the ski history", 3) == [2]
    assert large.titles.search("What is the best part?", 3) == []


def test_a_session_shortlists_from_its_own_picks(encoder, monkeypatch):
    always_pick_a_sentence(monkeypatch)
    model, processor = tiny.build(encoder, generator_type="none")
    chat = KnowledgeGroundedChatPipeline(model=model, processor=processor)
    index = Index.build([{"title": "Bees", "text": f"Bee {n} dances.", "source": "a.txt"} for n in range(999)], chat)
    session = Session(chat, index)
    first = session.answer("Who dances?")
    assert first.reply == index[first.pick]["text"]
    session.turns[0] = first._replace(pick=500)
    assert set(range(500, 509)) <= set(session.answer("Go on.").pool)
