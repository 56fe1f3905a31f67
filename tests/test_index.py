"""The index, its file, the cache, and a turn's pool."""

import json
import os
import shutil
import threading

import pytest
import tiny
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from chat_mike import Assistant
from chat_mike.answering.ranking import Question, Turn
from chat_mike.assistant import load_encoder
from chat_mike.commands.cli import main
from chat_mike.documents import DocumentError
from chat_mike.retrieval import cache, indexing
from chat_mike.retrieval.encoding import Encoder
from chat_mike.retrieval.index_file import load_index
from chat_mike.retrieval.search import FEWEST
from chat_mike.retrieval.words import Postings, WordSearch, words
from chat_mike.watching import Watcher
from common_mike import write_atomically
from modeling_mike import InputError, KnowledgeGroundedChatPipeline
from modeling_mike.batch import read_entries
from modeling_mike.features_passages import PASSAGES_READ, group_passages
from modeling_mike.tokenizing import cached_tokens

CASES = tiny.ROOT / "tests" / "cases" / "answers"
RELEASED = tiny.ROOT / "tests" / "released" / "39d99a0"
WHY = [{"role": "user", "content": "Why?"}]


@pytest.fixture(scope="module")
def chat(encoder):
    model, processor = tiny.build(encoder, selector_type="mike_plus", generator_type="none")
    return KnowledgeGroundedChatPipeline(model=model, processor=processor)


@pytest.fixture(scope="module")
def empty(chat):
    return Assistant(model=chat)


@pytest.fixture(scope="module")
def large(empty):
    """Forty sections of fifty pieces."""
    return empty.extended(
        [
            {"title": f"Hive H{hive}", "text": f"Error E{hive * 50 + number} means that bees dance."}
            for hive in range(40)
            for number in range(50)
        ]
    )


@pytest.fixture
def encoded(chat, monkeypatch):
    """The texts that the encoder reads from here on."""
    read, original = [], chat.model.encoder.read
    monkeypatch.setattr(chat.model.encoder, "read", lambda chunk: read.extend(chunk) or original(chunk))
    return read


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(CASES / "appliances", tmp_path / "docs" / "appliances")
    shutil.copy(CASES / "pumpctl.md", tmp_path / "docs")
    (tmp_path / "docs" / "blank.txt").touch()
    return tmp_path / "docs"


@pytest.fixture
def index_command(chat, monkeypatch):
    monkeypatch.setattr("chat_mike.commands.index.load_encoder", lambda name, int8: load_encoder(chat))
    return lambda knowledge, output: main(["index", "--knowledge", str(knowledge), "--output", str(output)])


@pytest.fixture
def saved(index_command, folder):
    assert index_command(folder, folder.with_name("docs.index")) == 0
    return folder.with_name("docs.index")


def pool_for(assistant, utterance, *history):
    return assistant.ranker.search(Question(utterance, history))


def test_words_are_stemmed_and_codes_kept_whole():
    assert words("How do I descale kettles?") == words("Descaling the kettle")
    assert {"max_retries", "retri", "10.0.0.1", "e4104s", "青"} <= set(words("max_retries 10.0.0.1, E4104s 青山"))


def test_a_rare_word_counts_for_more_across_collections():
    postings = [Postings.build(["tea cup", "tea pot", "the"]), Postings.build(["tea", "jug"]), Postings.build(["a"])]
    scores = WordSearch(postings, [3, 2, 1]).scores(["tea", "jug", "absent"])
    assert (scores > 0).tolist() == [True, True, False, True, True, False]
    assert scores.argmax() == 4


def test_the_pool_has_the_codes_of_a_question_even_at_the_end_of_a_long_message(large):
    message = "Bees dance in hive H3 and I wonder. " * 60 + "What do errors e1234 and E777 mean?"
    pool = large.ranker.search(large.interpreter.question(message, [], ""))
    assert {777, 1234} <= set(pool)
    assert pool == sorted(pool)
    assert len(large.index.passage_numbers[pool].unique()) == PASSAGES_READ


def test_the_selector_groups_a_pool_into_the_indexs_passages(large):
    pool = pool_for(large, "What does E1234 mean?", Turn("How?", 1020))
    groups = group_passages(read_entries(list(map(large.index.for_selector, pool))))
    assert {tuple(pool[place] for place in group) for group in groups} <= set(map(tuple, large.index.passages))


def test_a_files_name_is_searched_and_read_with_its_title(empty):
    leases = empty.extended(
        [{"title": f"Lease {n}", "text": "The rent is low.", "source": f"road-{n}/3f9a2c.md"} for n in range(40)]
        + [{"title": "Lease", "text": "The rent is low.", "source": "quay-side/lease-2024.md"}]
    )
    assert 40 in pool_for(leases, "What is the rent at Quay Side?")
    assert [leases.index.for_selector(row)["title"] for row in (0, 40)] == ["road > Lease 0", "quay side 2024 > Lease"]


def test_the_pool_has_the_piece_closest_in_meaning(empty):
    assistant = empty.extended([{"text": f"Bee {number}."} for number in range(500)])
    row = max(set(range(500)) - set(pool_for(assistant, "Why?")))
    assistant.index.collections[0].vectors[row] = 9 * assistant.encoder.utterances(["Why?"])[0]
    assert row in pool_for(assistant, "Why?")


def pool_by_similarities(assistant, monkeypatch, *similarities, history=()):
    """The pool of a question that shares no word with the pieces, given each query's similarities to the first ones."""
    rows = torch.tensor([[*each, *[0.0] * (len(assistant.index) - len(each))] for each in similarities])
    monkeypatch.setattr(assistant.index, "similarities", lambda queries: rows)
    return pool_for(assistant, "Why?", *history)


@pytest.mark.parametrize(("close", "read"), [(1, FEWEST), (7, 7), (30, PASSAGES_READ)])
def test_passages_far_behind_the_best_are_not_read(empty, monkeypatch, close, read):
    assistant = empty.extended([{"text": f"Bee {number}."} for number in range(50)])
    falling = [(0.9 if row < close else 0.5) - row / 1000 for row in range(50)]
    assert pool_by_similarities(assistant, monkeypatch, falling) == list(range(read))


def test_a_passage_that_suits_the_question_and_its_context_beats_those_that_suit_one(empty, monkeypatch):
    assistant = empty.extended([{"text": f"Bee {number}."} for number in range(50)])
    alone, in_context = [0.6] * 20 + [0.0] * 20 + [0.5], [0.0] * 20 + [0.6] * 20 + [0.5]
    assert 40 in pool_by_similarities(assistant, monkeypatch, alone, in_context, history=[Turn("Who?")])


def test_the_pool_has_the_last_picks_passage_and_the_next(large):
    assert set(range(1012, 1036)) <= set(pool_for(large, "Why?", Turn("Who?", 333), Turn("How?", 1020)))


def test_the_selector_gets_true_positions_and_the_vectors_that_it_would_compute(large, chat, encoded):
    question = [{"role": "user", "content": "What does E1234 mean?"}]
    scored = large.reply(question)["candidates"]
    pool = sorted(filter(None, (each["knowledge"] for each in scored)), key=large.index.locate)
    assert {"title": "Hive H24", "text": "Error E1234 means that bees dance.", "source": "", "position": 34} in pool
    texts = [text for piece in large.index.pieces for text in ((piece["title"], piece["text"]), ("", piece["title"]))]
    assert not {chat.processor.sentence_tokens(*text) for text in texts} & set(encoded)

    fresh = KnowledgeGroundedChatPipeline(model=chat.model, processor=chat.processor)
    expected = fresh({"messages": question, "knowledge": pool})["candidates"]
    assert [each["score"] for each in scored] == pytest.approx([each["score"] for each in expected], rel=1e-3)


def test_sources_are_relative_and_distinct(empty, folder):
    assistant = empty.extended([folder, CASES / "kettle.md", CASES / "appliances"])
    sources = {piece["source"] for piece in assistant.index.pieces}
    assert {"pumpctl.md", "answers/kettle.md", "toaster.md", "appliances/toaster.md"} <= sources
    assert len(sources) == 8
    assert [str(notice) for notice in assistant.notices] == ["blank.txt: the file is empty."]


def test_an_extended_assistant_encodes_only_what_is_new_and_leaves_the_first_alone(large, encoded):
    steps = []
    further = large.extended([{"title": "Hive H0", "text": "Wasps sting."}], lambda *step: steps.append(step))
    assert (len(encoded), steps) == (2, [(2, 2)])
    assert (len(large.index), len(further.index)) == (2000, 2001)
    assert further.index.cited(2000) == {"title": "Hive H0 (2)", "text": "Wasps sting.", "source": "", "position": 0}
    assert 2000 in pool_for(further, "Do wasps sting?")


def test_too_many_pieces_are_refused_before_they_are_encoded(empty, encoded, monkeypatch):
    monkeypatch.setattr("chat_mike.retrieval.indexing.MAX_PIECES", 5)
    with pytest.raises(DocumentError, match="the limit is 5"):
        empty.extended([{"text": f"Hive {number} is full."} for number in range(6)])
    assert encoded == []


def test_untitled_pieces_stay_untitled_and_later_titles_keep_their_vectors(empty):
    first = empty.extended({"text": "Bees dance."})
    index = first.extended([{"text": "Wasps sting."}, {"title": "Hive", "text": "Bees sleep."}]).index
    assert [piece["title"] for piece in index.pieces] == ["", "", "Hive"]
    torch.testing.assert_close(next(index.vectors([2]))[1], empty.encoder.texts([("", "Hive")])[0])


@pytest.mark.parametrize(("knowledge", "cause"), [(None, "must be a path"), ([{"text": " "}], r"\[0\].* is blank")])
def test_knowledge_that_is_none_or_blank_is_refused(empty, knowledge, cause):
    with pytest.raises(InputError, match=cause):
        empty.extended(knowledge)


def test_a_second_start_reads_and_encodes_nothing(chat, folder, encoded, monkeypatch):
    first = Assistant(folder, chat)
    encoded.clear()
    monkeypatch.setattr(indexing, "read_file", None)
    second = Assistant(folder, chat)
    assert encoded == []
    assert (second.index.pieces, second.notices) == (first.index.pieces, first.notices)


def test_the_cache_follows_edits_and_survives_damage(chat, folder, encoded, monkeypatch, tmp_path):
    monkeypatch.setenv("MIKE_CACHE", str(tmp_path / "cache"))
    Assistant(folder, chat)
    encoded.clear()
    toaster = folder / "appliances" / "toaster.md"
    toaster.write_text(toaster.read_text().replace("four", "nine"))
    (folder / "pumpctl.md").unlink()
    edited = Assistant(folder, chat)
    assert encoded == [chat.processor.sentence_tokens("Toaster", "The toaster has nine slots.")]
    assert list(edited.subjects()) == ["Blender", "Kettle", "Toaster"]
    for file in (tmp_path / "cache").glob("*.cache"):
        file.write_bytes(file.read_bytes()[:100])
    assert Assistant(folder, chat).index.pieces == edited.index.pieces


@pytest.fixture
def cached(monkeypatch, tmp_path):
    """A cache of the test's own, in a folder that anyone can read."""
    (tmp_path / "cache").mkdir(0o755)
    monkeypatch.setenv("MIKE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_only_changed_files_are_read_again_with_the_result_of_reading_all(chat, folder, cached, monkeypatch):
    def started():
        read.clear()
        assistant, names = Assistant(folder, chat), list(read)
        fresh = Assistant(folder, chat, cache=False)
        assert (assistant.index.pieces, assistant.notices) == (fresh.index.pieces, fresh.notices)
        return names

    read, read_file = [], indexing.read_file
    monkeypatch.setattr(indexing, "read_file", lambda file, name: read.append(name) or read_file(file, name))
    started()
    (folder / "a.md").write_text("# Urn\n\nIt is red.")
    assert started() == ["a.md", "blank.txt"]
    (folder / "b.md").write_text("# Urn\n\nIt is blue.")
    assert started() == ["b.md", "blank.txt"]
    (folder / "b.md").unlink()
    assert started() == ["a.md", "blank.txt"]  # It had been retitled, to tell it from b.md.


@pytest.mark.parametrize("place", [b"four slots", b'"title"', b"word_rows", b'"documents"', b"F32", None])
def test_a_cache_with_one_byte_changed_is_rebuilt(chat, folder, cached, place):
    first = Assistant(folder, chat)
    for file in cached.glob("*.cache"):
        content = bytearray(file.read_bytes())
        content[content.find(place) + 1 if place else len(content) // 2] ^= 1
        file.write_bytes(content)
    second = Assistant(folder, chat)
    assert second.index.pieces == first.index.pieces
    assert torch.equal(second.index.collections[0].vectors, first.index.collections[0].vectors)
    assert torch.equal(second.classify.directions, first.classify.directions)


def test_the_cache_is_private_and_forgets_deleted_documents_and_drafts(chat, folder, cached):
    def holds(text):
        return any(text in file.read_bytes() for file in cached.iterdir())

    (cached / "notes.cache").write_text("Not ours.")
    Assistant(folder, chat)
    Assistant(folder / "appliances" / "toaster.md", chat)
    assert {file.stat().st_mode & 0o777 for file in cached.glob(cache.NAMES)} == {0o600}
    (cached / f".{cache.digest()}.cache.{'0' * 32}").write_text("The toaster has four slots.")
    (folder / "appliances" / "toaster.md").unlink()
    Assistant(folder, chat)
    assert holds(b"kettle") and not holds(b"four slots")
    shutil.rmtree(folder)
    with pytest.raises(DocumentError):
        Assistant(folder, chat)
    assert holds(b"Not ours") and not holds(b"kettle")


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_indexing_again_keeps_who_may_read(index_command, saved, folder, mode):
    saved.chmod(mode)
    (folder / "tea.txt").write_text("Tea is hot.")
    assert index_command(folder, saved) == 0
    assert b"Tea is hot" in saved.read_bytes() and saved.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize(
    ("closed", "mode", "expected"),
    [("pumpctl.md", 0o644, 0o644), ("pumpctl.md", 0o640, 0o600), ("appliances", 0o700, 0o600), (".", 0o750, 0o600)],
)
def test_a_new_index_is_no_more_readable_than_its_documents(index_command, folder, closed, mode, expected):
    (folder / closed).chmod(mode)
    first, copy = folder.with_name("first"), folder.with_name("copy")
    assert index_command(folder, first) == index_command(first, copy) == 0
    assert first.stat().st_mode & 0o777 == copy.stat().st_mode & 0o777 == expected


def test_an_open_index_closes_for_a_new_private_document_until_its_owner_opens_it(index_command, saved, folder):
    for text, mode in [("Pay is low.", 0o600), ("Pay is higher.", 0o644)]:
        saved.chmod(0o644)
        write_atomically(folder / "pay.md", text, private=True)
        assert index_command(folder, saved) == 0 and saved.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("start", ["python", "watcher", "index", "emptied", "deleted while it is encoded"])
def test_a_deleted_document_leaves_the_cache_at_any_start(chat, empty, index_command, saved, folder, cached, start):
    def delete(*progress):
        shutil.rmtree(folder / "appliances", ignore_errors=True)

    Assistant(folder / "appliances", chat, progress=delete if "encoded" in start else None)
    if start == "emptied":
        for file in (folder / "appliances").iterdir():
            file.write_text("")
        with pytest.raises(DocumentError):
            Assistant(folder / "appliances", chat)
    else:
        delete()
        starts = {"watcher": lambda: Watcher(empty, [saved]), "index": lambda: index_command(folder, saved)}
        starts.get(start, lambda: Assistant(saved, chat))()
    assert not any(b"four slots" in file.read_bytes() for file in cached.iterdir())


def test_the_device_serves_one_thread_at_a_time(chat, monkeypatch):
    encoder, cpu, held = Encoder(chat.model, chat.processor), torch.Tensor.cpu, []
    encoder.lock = threading.Lock()
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: held.append(encoder.lock.locked()) or cpu(tensor))
    assert encoder.fingerprints and torch.cat([encoder.texts([("", "Tea.")]), encoder.utterances(["Why?"])]).any()
    assert set(held) == {True}


def test_answering_leaves_nothing_in_the_token_cache_that_training_uses(empty, chat):
    cached_tokens.cache_clear()
    empty.extended({"text": "Bees keep secrets."}).reply([{"role": "user", "content": "Is my secret safe?"}])
    assert cached_tokens.cache_info().currsize == 0
    chat.processor.utterance_tokens("Is my secret safe?")
    assert cached_tokens.cache_info().currsize > 0


def test_the_cache_can_be_off_or_unwritable_and_is_bounded(chat, folder, monkeypatch, tmp_path):
    monkeypatch.setenv("MIKE_CACHE", str(folder / "blank.txt" / "cache"))
    assert "Set MIKE_CACHE" in str(Assistant(folder, chat).notices[-1])
    monkeypatch.setenv("MIKE_CACHE", str(tmp_path / "cache"))
    Assistant(folder, chat, cache=False)
    assert not (tmp_path / "cache").exists()
    monkeypatch.setattr(cache, "MAX_FILES", 2)
    files = []
    for number in range(3):
        files.append(cache.cache_file(number))
        cache.keep(files[-1], b"")
        os.utime(files[-1], (number, number))
    assert set((tmp_path / "cache").glob("*.cache")) == set(files[1:])


def test_a_saved_index_keeps_the_structure_and_names_no_absolute_path(empty, saved, folder):
    opened, read = empty.extended(saved), empty.extended(folder)
    assert opened.index.pieces == read.index.pieces
    assert opened.reply(WHY)["generated_text"] == read.reply(WHY)["generated_text"]
    assert str(folder).encode() not in saved.read_bytes()
    assert len(empty.extended([saved, CASES / "danube.md"]).index) == len(read.index) + 6


def test_indexing_again_encodes_only_what_changed(index_command, saved, folder, encoded):
    encoded.clear()
    (folder / "tea.txt").write_text("Tea is hot.")
    assert index_command(folder, saved) == 0
    assert len(encoded) == 2  # the piece and its title


def test_format_1_opens_and_can_be_written_as_format_2(tmp_path):
    model, old = str(RELEASED / "mike_plus"), RELEASED / "kettle.index.safetensors"
    assistant = Assistant(old, model, writer="quotation")
    assert assistant.index.cited(3)["text"] == "The warranty lasts two years."
    assert torch.equal(assistant.index.collections[0].vectors, load_file(old)["vectors"])
    assert len(assistant.reply(WHY)["candidates"]) == 7
    assert main(["index", model, "--knowledge", str(old), "--output", str(tmp_path / "new")]) == 0
    assert load_index(tmp_path / "new", assistant.encoder).reading.pieces == assistant.index.pieces


def test_an_index_of_another_encoder_or_processor_is_refused(checkpoint, saved):
    other = load_encoder(checkpoint, int8=False)
    with pytest.raises(DocumentError, match="made with another processor"):
        load_index(saved, Encoder(other.model, other.processor))
    with torch.no_grad():
        next(other.model.encoder.parameters())[0, 0] += 1
    with pytest.raises(DocumentError, match="made with another encoder"):
        load_index(saved, Encoder(other.model, other.processor))


@pytest.mark.parametrize(
    ("metadata", "tensors", "cause"),
    [
        ({"format_version": "3"}, {}, "has format version 3"),
        ({"checksum": "0"}, {}, "has changed since it was written"),
        ({"format": "pt"}, {}, "not an index"),
        ({}, {"vectors": torch.zeros(3, 32)}, "its vectors do not match"),
        ({}, {"pieces": torch.tensor(list(json.dumps([1]).encode()), dtype=torch.uint8)}, "is damaged"),
    ],
)
def test_an_altered_index_is_refused(empty, saved, metadata, tensors, cause):
    with safe_open(saved, "pt") as file:
        unsummed = {key: value for key, value in file.metadata().items() if key != "checksum"}
        save_file(load_file(saved) | tensors, saved.with_suffix(".safetensors"), unsummed | metadata)
    with pytest.raises(DocumentError, match=cause):
        empty.extended(saved.with_suffix(".safetensors"))


def test_only_an_index_is_overwritten(index_command, saved, capsys):
    document = saved.with_name("tea.txt")
    document.write_text("Tea is hot.")
    assert index_command(document, document) == 1
    assert "exists and is not an index" in capsys.readouterr().err
    assert document.read_text() == "Tea is hot."
    assert index_command(document, saved) == 0
    assert "Indexed 1 piece from 1 file" in capsys.readouterr().out
    assert sorted(file.name for file in saved.parent.iterdir()) == ["docs", "docs.index", "tea.txt"]
