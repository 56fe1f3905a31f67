"""The real bundled model, whose pretrained parts are downloaded."""

import io
import json
import re

import pytest
import tiny
import torch
from safetensors.torch import load_file

import run_mike
from chat_mike import Assistant
from chat_mike.checking import play, play_over_their_knowledge, read_questions
from chat_mike.commands import cli
from chat_mike.documents import Reading, split_text
from modeling_mike import KnowledgeGroundedChatPipeline, MikeModel, MikeProcessor
from modeling_mike.loading import load_checkpoint
from modeling_mike.saved_files import BUNDLE_FOLDER, WEIGHTS_NAME, find_bundle

CASES = tiny.ROOT / "tests" / "cases" / "answers"
SAMPLE = tiny.ROOT / "chat_mike" / "web" / "sample"


@pytest.fixture(scope="module")
def assistant():
    return Assistant()


def user(content):
    return {"role": "user", "content": content}


def test_the_cases_are_answered_and_none_harmfully(assistant):
    turns = list(play_over_their_knowledge(assistant.extended, read_questions(CASES / "conversations.jsonl")))
    assert [(played.turn, played.reply["generated_text"]) for played in turns if played.wrong] == []
    assert len(turns) == 40
    assert sum(played.passed for played in turns) >= 38
    assert sum(played.outcome == "right" for played in turns) >= 35  # A hedge passes too, but is not right.


def test_questions_as_people_ask_them_pass(assistant):
    questions = read_questions(CASES.with_name("asking") / "conversations.jsonl")
    turns = list(play_over_their_knowledge(assistant.extended, questions))
    assert len(turns) == 56
    assert sum(played.passed for played in turns) >= 0.9 * len(turns)
    assert sum(played.wrong for played in turns) <= 1
    assert sum(played.outcome == "right" for played in turns) >= 0.75 * len(turns)


def test_one_decisive_word_seldom_gets_a_sure_wrong_answer(assistant):
    questions = read_questions(CASES.with_name("sure") / "conversations.jsonl")
    turns = list(play_over_their_knowledge(assistant.extended, questions))
    assert sum(played.passed for played in turns) >= 0.85 * len(turns)
    assert sum(played.wrong for played in turns) <= 2
    assert sum(played.outcome == "right" for played in turns) >= 0.55 * len(turns)
    new_subjects = {each["line"] for each in questions if each["kind"] == "new subject"}
    assert [played.passed for played in turns if played.line in new_subjects] == [True] * 4


def test_it_leads_through_procedures(assistant):
    turns = list(
        play_over_their_knowledge(
            assistant.extended, read_questions(CASES.with_name("leading") / "conversations.jsonl")
        )
    )
    assert [played.passed for played in turns] == [True] * 24


def test_the_gate_says_who_leads_in_a_walk(assistant):
    script = [
        "Take me through resetting the camera, one step at a time",
        "ok I held it down",
        "how long does the battery last?",
        "thanks, carry on",
        "what was the previous step?",
    ]
    played = play(assistant.extended(SAMPLE), [{"turns": [{"say": said, "status": "answered"} for said in script]}])
    steps, user_leads = zip(
        *((each.reply["step"]["number"], each.reply["p_user"] > 0.5) for each in played), strict=True
    )
    assert (steps, user_leads) == ((1, 2, 2, 3, 2), (True, False, True, False, True))


def test_tell_me_more_never_gives_the_same_reply_twice(assistant):
    script = [{"say": said, "status": "answered"} for said in ("Who discovered radium?", *5 * ["Tell me more."])]
    replies = [each.reply for each in play(assistant.extended(CASES / "curie-and-amazon.md"), [{"turns": script}])]
    texts = [reply["generated_text"] for reply in replies if reply["status"] == "answered"]
    assert len(set(texts)) == len(texts) > 1


def test_tell_me_more_gives_new_things_about_a_short_article(assistant):
    script = ["Tell me about Marie Curie", *3 * ["Tell me more"]]
    played = list(
        play(
            assistant.extended(CASES / "curie-and-amazon.md"),
            [{"turns": [{"say": said, "status": "answered"} for said in script]}],
        )
    )
    assert [each.reply["status"] for each in played] == ["answered"] * 4
    shown = [piece["text"] for each in played for piece in each.reply["sources"]]
    assert len(shown) == len(set(shown))


def test_over_text_that_is_not_english_it_is_at_most_unsure(assistant):
    german = assistant.extended(CASES.with_name("sure") / "urlaub.md")
    questions = "Wie viele Urlaubstage habe ich?", "Wie viele Tage Elternzeit gibt es im Jahr?"
    assert [german.reply([user(question)])["status"] for question in questions] == ["unsure"] * 2


def test_pasted_articles_with_no_heading_answer_and_stay_apart(assistant):
    text = "Orla Venn is a sailor from Cork. She was born in 1971. Her boat is called Tern.\n\n"
    text += "Basil Okon is a runner from Lagos. He was born in 1988. He trains in Eldoret."
    pasted = assistant.extended(Reading([{**piece, "source": ""} for piece in split_text(text, "", "text")], []))
    for question, answer in [("When was Basil Okon born?", "1988"), ("When was Orla Venn born?", "1971")]:
        assert answer in pasted.reply([user(question)])["knowledge"]["text"]


@pytest.mark.parametrize(
    "follow_up",
    [
        {"say": "How do I reset it?", "holds": ["round button"]},
        {"say": "How long is its warranty?", "holds": ["two years"]},
        {"say": "Does it record sound?", "status": "not_covered"},
        pytest.param(
            {"say": "Is it waterproof?", "status": "not_covered"},
            marks=pytest.mark.xfail(strict=True, reason="The reranker takes the battery's weather for an answer."),
        ),
    ],
)
def test_a_pronoun_can_leave_the_last_subject_for_the_product(assistant, follow_up):
    battery = {"say": "How long does the battery last?", "holds": ["six weeks"]}
    played = play(assistant.extended(SAMPLE), [{"turns": [battery, follow_up]}])
    assert [each.outcome for each in played] == ["right"] * 2


def test_the_index_of_the_released_bundled_model_answers(assistant):
    stored = assistant.extended(tiny.ROOT / "tests" / "released" / "1aee7b4" / "sample.index.safetensors")
    assert stored.reply([user("How long is the warranty?")])["knowledge"]["text"] == "The warranty lasts two years."


def test_its_features_are_computed_as_when_it_was_trained(conversations):
    """If this fails, a rule has changed under stored weights: undo that, or raise `rules_version` and rebuild."""
    model, processor = load_checkpoint("bundled")
    best = model.select(processor(conversations)).scores.log_probs.exp().amax(1)
    assert best.tolist() == pytest.approx([0.949, 0.973, 0.932, 0.698, 0.987, 0.865, 0.394, 0.795, 0.995], abs=2e-3)


def test_a_long_message_with_its_question_last(assistant):
    story = "We moved house last month, and most of the paperwork is still in boxes somewhere in the garage. " * 12
    reply = assistant.extended(CASES / "kettle.md").reply([user(story + "How long is the warranty?")])
    assert "two years" in reply["generated_text"]


def test_a_code_is_found_among_hundreds(assistant):
    codes = [
        {"title": "Errors", "text": f"Error E{code} means that valve {code % 97} is stuck."}
        for code in range(4000, 4400)
    ]
    among = assistant.extended(codes)
    assert among.reply([user("What does error E4273 mean?")])["generated_text"] == codes[273]["text"]
    assert among.reply([user("What does error E7273 mean?")])["status"] == "not_covered"


def test_the_readmes_exchange_is_real(monkeypatch, capsys):
    [exchange] = re.findall(r"```text\n(.*?)```", (tiny.ROOT / "README.md").read_text(), re.DOTALL)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(re.findall(r"You: (.*)", exchange))))
    assert cli.main(["chat", "--knowledge", str(SAMPLE)]) == 0
    shown, promised = (re.sub(r"p_user \S+|\s+", "", text) for text in (capsys.readouterr().out, exchange))
    assert re.search("((?!You:).)*".join(map(re.escape, promised.split("…"))), shown)


def test_it_fine_tunes_and_saves_as_an_ordinary_checkpoint(data_file, tmp_path):
    data = ["--train_file", data_file, "--test_file", data_file]
    run_mike.main(["--model_name_or_path", "bundled", *data, "--num_train_epochs", "1", "--output_dir", str(tmp_path)])
    assert json.loads((tmp_path / "all_results.json").read_text())["test_recall_at_1"] > 50

    model, processor = load_checkpoint(tmp_path)
    before = load_file(BUNDLE_FOLDER / WEIGHTS_NAME)
    assert not all(torch.equal(before[name], weight) for name, weight in model.selector.state_dict().items())
    chat = {"messages": [user("Who rules a hive?")], "knowledge": ["Bees make honey.", "One queen rules each hive."]}
    assert KnowledgeGroundedChatPipeline(model=model, processor=processor)(chat)["knowledge"] == chat["knowledge"][1]
    assert "Debian's manuals" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("declined", [0, 1])
def test_fine_tuning_changes_when_it_declines_only_if_the_data_declines(declined, tmp_path):
    turns = [{"utterance": "Who rules a hive?", "gold": [1]}] + declined * [{"utterance": "Who am I?", "gold": []}]
    data, out = tmp_path / "data.jsonl", tmp_path / "out"
    data.write_text(json.dumps({"knowledge": ["Bees make honey.", "One queen rules each hive."], "turns": turns}))
    run_mike.main(["--model_name_or_path", "bundled", "--train_file", str(data), "--output_dir", str(out)])

    before, after = load_file(BUNDLE_FOLDER / WEIGHTS_NAME), load_checkpoint(out)[0].selector.state_dict()
    changed = {name for name, weight in before.items() if not torch.equal(weight, after[name])}
    assert any("ranking" in name for name in changed)
    assert any("answer" in name for name in changed) == bool(declined)


def test_it_opens_like_any_model(tmp_path):
    model = MikeModel.from_pretrained("bundled", dtype="bfloat16")
    assert (model.encoder.model.dtype, model.name_or_path) == (torch.bfloat16, "bundled")
    torch.testing.assert_close(model.selector.state_dict(), load_file(BUNDLE_FOLDER / WEIGHTS_NAME), atol=0, rtol=0)
    assert MikeProcessor.from_pretrained("bundled", max_reply_tokens=9).max_reply_tokens == 9
    model.save_pretrained(tmp_path)
    assert "Debian's manuals" in (tmp_path / "README.md").read_text()


def test_its_own_files_are_small():
    assert sum(file.stat().st_size for file in BUNDLE_FOLDER.iterdir()) < 5_000_000


def test_a_users_checkpoint_of_that_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bundled").mkdir()
    assert find_bundle("bundled") == BUNDLE_FOLDER
    (tmp_path / "bundled" / "config.json").touch()
    assert find_bundle("bundled") is None
