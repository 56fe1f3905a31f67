import io
import json
import re

import pytest
import tiny
from fronts import WALK, unsure_between, walking, with_notice
from picking import always_pick_a_sentence, script_picks
from rich.console import Console

from chat_mike.checking import read_questions
from chat_mike.checking.log import logged_turns
from chat_mike.commands import chat
from chat_mike.commands.cli import main
from chat_mike.writing.generator import OwnGenerator
from dataset_scripts import load_conversations
from modeling_mike.features_passages import PASSAGE_SENTENCES, PASSAGES_READ

TEXT = "Tea is [bold]hot[/bold] :smile:. Use a <b>pot</b>. Pour it\u202e slowly. Cups vary. Leaves are dried."
UNCHECKED = ["--writer", "generator", "--unchecked"]


def save_talkative_model(folder, encoder, num_beams=1, **settings):
    """Left alone, an untrained model may write nothing but special tokens."""
    model, processor = tiny.build(encoder, **settings)
    model.generation_config.update(suppress_tokens=processor.tokenizer.all_special_ids, num_beams=num_beams)
    for part in (model, processor):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def talker(tmp_path_factory, encoder):
    return save_talkative_model(tmp_path_factory.mktemp("talker"), encoder)


@pytest.fixture
def run(talker, tmp_path, monkeypatch):
    """Run `mike chat` on lines of input."""
    always_pick_a_sentence(monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    (tmp_path / "tea.txt").write_text(TEXT, encoding="utf-8")

    def run(lines, *flags, model=talker, knowledge="tea.txt"):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return main(["chat", model, "--knowledge", knowledge, *flags])

    return run


def test_each_reply_is_shown_with_its_source_and_saved_for_training(run, tmp_path, capsys):
    assert run(["What is tea?", " ", "Thanks!"], "--topic", "Tea", "--save", "chats/tea.jsonl") == 0
    shown = capsys.readouterr().out
    [saved] = load_conversations("conversations", "chats/tea.jsonl", cache_dir=tmp_path / "cache")["train"]
    assert (saved["topic"], len(saved["knowledge"])) == ("Tea", 5)
    assert [turn["utterance"] for turn in saved["turns"]] == ["What is tea?", "Thanks!"]
    assert [len(turn["gold"]) for turn in saved["turns"]] == [1, 0]
    for turn in saved["turns"]:
        reply = turn["response"].replace("\u202e", "\\u202e")
        assert f"MIKe: {reply}\n" in shown
    assert "\n      Tea (tea.txt, line 1) | " in shown


def test_a_chat_over_much_knowledge_saves_each_turns_pool(run, tmp_path):
    (tmp_path / "bees.txt").write_text("\n\n".join(f"Bee {number} dances." for number in range(500)))
    assert run(["Who dances?", "Why?"], "--save", "bees.jsonl", knowledge="bees.txt") == 0
    [saved] = load_conversations("conversations", "bees.jsonl", cache_dir=tmp_path / "cache")["train"]
    numbers = [int(sentence["text"].split()[1]) for sentence in saved["knowledge"]]
    assert numbers == sorted(numbers)
    for turn in saved["turns"]:
        assert turn["gold"][0] in turn["candidates"]
        assert len(turn["candidates"]) <= PASSAGES_READ * PASSAGE_SENTENCES < 500


def test_a_reply_without_knowledge_says_so(run, tmp_path, capsys, monkeypatch):
    script_picks(monkeypatch, lambda batch, scores, turns: turns * 0)
    assert run(["What is tea?", "Why?"], "--save", "tea.jsonl") == 0
    shown = capsys.readouterr().out
    assert shown.count("MIKe: I found nothing") == 2
    assert "tea.txt" not in shown
    assert [turn["gold"] for turn in json.loads((tmp_path / "tea.jsonl").read_text())["turns"]] == [[], []]


def test_an_interruption_in_mid_reply_keeps_the_earlier_turns(run, tmp_path, monkeypatch):
    answer = chat.Session.answer

    def interrupted(self, utterance):
        if self.turns:
            assert "What is tea?" in (tmp_path / "tea.jsonl").read_text()
            raise KeyboardInterrupt
        return answer(self, utterance)

    monkeypatch.setattr(chat.Session, "answer", interrupted)
    assert run(["What is tea?", "Go on."], "--save", "tea.jsonl") == 0
    assert len(json.loads((tmp_path / "tea.jsonl").read_text())["turns"]) == 1


def test_an_existing_file_is_left_alone_and_no_empty_one_is_made(run, tmp_path, capsys):
    assert run(["Hello."], "--save", "tea.txt") == 1
    assert "tea.txt: already exists" in capsys.readouterr().err
    assert (tmp_path / "tea.txt").read_text(encoding="utf-8") == TEXT
    assert run([], "--save", "tea.jsonl") == 0
    assert not (tmp_path / "tea.jsonl").exists()


def test_a_refused_message_does_not_end_the_chat(run, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(chat, "MAX_SESSION_TURNS", 1)
    assert run(["a" * 20_001, "Caf\udce9", "Hello.", "Again."], "--save", "tea.jsonl") == 0
    shown = capsys.readouterr().out
    for cause in ("The message has 20,001 characters", "not valid Unicode", "limit of 1 turns"):
        assert cause in shown
    assert [turn["utterance"] for turn in json.loads((tmp_path / "tea.jsonl").read_text())["turns"]] == ["Hello."]


def test_a_rival_that_uses_beams_replies_too(run, tmp_path, encoder, capsys):
    save_talkative_model(tmp_path / "rival", encoder, num_beams=2, selector_type="tmemnet")
    assert run(["Why?"], "--save", "tea.jsonl", *UNCHECKED, model="rival") == 0
    shown = capsys.readouterr().out
    assert f"MIKe: {json.loads((tmp_path / 'tea.jsonl').read_text())['turns'][0]['response'][:5]}" in shown
    assert "tea.txt, line 1" in shown
    assert "p_user" not in shown


def test_a_writers_words_are_marked_and_so_is_a_quotation_in_their_place(run, tmp_path, capsys, monkeypatch):
    (tmp_path / "tea.txt").write_text("Tea is hot.")
    assert run(["Why?"], *UNCHECKED) == 0
    shown = capsys.readouterr().out
    assert "worded by the generator, unchecked" in shown
    assert "Tea is hot." not in shown
    monkeypatch.setattr(OwnGenerator, "write", lambda *inputs: "Tea is 90 degrees hot.")
    assert run(["Why?"], "--writer", "generator") == 0
    assert re.search(r"MIKe: Tea is hot\.\n.*\n.*so the source is quoted", capsys.readouterr().out)


def test_an_unsure_reply_has_its_sources_links_and_marks_and_is_logged(run, tmp_path, capsys, monkeypatch):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "tea.md").write_text("Tea is hot. Tea is wet.")
    (tmp_path / "docs" / "jam.md").write_text("Jam is free.")
    unsure_between(monkeypatch, "wet", "Jam")
    monkeypatch.setattr(
        "chat_mike.commands.chat.Console", lambda: Console(force_terminal=True, color_system="standard")
    )
    flags = ["--source_url", "https://docs.example/{stem}", "--log"]
    assert run(["Why?"], *flags, "log.jsonl", knowledge="docs") == 0
    shown = capsys.readouterr().out
    assert "\n\n      [1] Tea (tea.md, line 1)\n      Tea is hot. \x1b[1mTea is wet.\x1b[0m\n" in shown
    assert "      Jam is free.\n" in shown and "[2] https://docs.example/jam" in shown
    assert json.loads((tmp_path / "log.jsonl").read_text())["got"]["status"] == "unsure"
    assert run(["Why?"], *flags, "docs/log.jsonl", knowledge="docs") == 1
    assert "would be read as a document" in capsys.readouterr().err


def test_layout_is_kept_and_skipped_files_are_named(run, tmp_path, capsys):
    (tmp_path / "steps.md").write_text("To brew:\n\n1. Boil it.\n2. Pour it.\n")
    (tmp_path / "tea.txt").write_text("")
    assert run(["How?"], knowledge=".") == 0
    shown = capsys.readouterr()
    assert "MIKe: To brew:\n      1. Boil it.\n      2. Pour it.\n" in shown.out
    assert "mike: tea.txt: the file is empty." in shown.err


def test_markup_and_control_codes_show_as_text_on_any_terminal(run, monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", output)
    assert run(["\ufeff[bold]Café[/bold] :smile: \x1b[2J\u202e"]) == 0
    assert b"You: [bold]Caf\\xe9[/bold] :smile: \\x1b[2J\\u202e\n" in output.buffer.getvalue()


def test_a_saved_chat_is_private_and_never_among_the_documents(run, tmp_path, capsys):
    assert run(["Why?", "How?"], "--save", "tea.jsonl") == 0
    assert (tmp_path / "tea.jsonl").stat().st_mode & 0o777 == 0o600
    (tmp_path / "link").symlink_to(tmp_path)
    assert run(["Why?"], "--save", "link/chats/tea.jsonl", knowledge=".") == 1
    assert "would be read as a document" in capsys.readouterr().err and not (tmp_path / "chats").exists()


def test_a_walk_says_how_to_go_on_is_saved_and_is_logged_from_its_start(run, tmp_path, capsys, monkeypatch):
    (tmp_path / "tea.md").write_text(walking(monkeypatch, steps=7))
    with_notice(monkeypatch, "The judge is away.")
    said = [WALK, *["Next"] * 5, "Why?", "Next", "Next"]
    assert run(said, "--save", "tea.jsonl", "--log", "log.jsonl", knowledge="tea.md") == 0
    shown = capsys.readouterr().out
    assert 'The judge is away.\n      You are at step 1 of 7. Say "next", or' in shown
    assert shown.count('You are at step 6 of 7. Say "next" or "back"') == 2
    [saved] = load_conversations("conversations", "tea.jsonl", cache_dir=tmp_path / "cache")["train"]
    *_, last, end = saved["turns"]
    assert (saved["knowledge"][last["gold"][0]]["text"], end["gold"]) == ("Turn knob 7.", [])
    assert [each.status for each in logged_turns(read_questions("log.jsonl"))] == ["answered"] * 8 + ["social"]
    turns = read_questions("log.jsonl")[-2]["turns"]
    assert [turn["say"] for turn in turns] == said[:-1]
    assert (turns[-1]["got"]["step"], turns[-1]["got"]["notice"]) == ({"number": 7, "of": 7}, "The judge is away.")
