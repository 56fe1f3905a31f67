"""The assistant around the selector. Picks are scripted, since an untrained model's mean nothing."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import tiny
from picking import ScriptedPicks, always_pick_a_sentence

from chat_mike import Assistant
from chat_mike.answering.ranking import HISTORY_TURNS
from chat_mike.answering.replies import citation
from modeling_mike import InputError, KnowledgeGroundedChatPipeline

CASES = tiny.ROOT / "tests" / "cases" / "answers"
NOTHING = "a text that no piece holds"


@pytest.fixture(scope="module")
def chat(encoder):
    model, processor = tiny.build(encoder, selector_type="mike_plus", generator_type="none")
    return KnowledgeGroundedChatPipeline(model=model, processor=processor)


@pytest.fixture(scope="module")
def empty(chat):
    return Assistant(model=chat)


@pytest.fixture(scope="module")
def assistant(empty):
    return empty.extended([CASES / name for name in ("curie-and-amazon.md", "pumpctl.md", "appliances")])


@pytest.fixture
def script(empty, monkeypatch):
    return ScriptedPicks(monkeypatch)


@pytest.fixture
def say(assistant, script):
    """Takes a turn. Earlier replies come back as bare text."""
    messages = []

    def say(utterance, wanted=""):
        script.wanted = wanted
        messages.append(user(utterance))
        reply = assistant.reply(messages)
        messages.append({"role": "assistant", "content": reply["generated_text"]})
        return reply

    return say


def user(content):
    return {"role": "user", "content": content}


def earlier_picks(script):
    knowledge, (*earlier, _) = script.asked[-1]["knowledge"], script.asked[-1]["turns"]
    picks = [knowledge[turn["gold"][0]] if turn["gold"] else None for turn in earlier]
    return [pick and (pick["title"].split(" > ")[-1], pick["text"]) for pick in picks]


def utterances(conversation):
    return [turn["utterance"] for turn in conversation["turns"]]


def test_an_answer_quotes_its_passage_and_cites_every_piece(say):
    reply = say("How do I set up a new pump?", "blue button")
    assert reply["status"] == "answered"
    assert reply["generated_text"].startswith("To set up a new pump:\n1. Plug the pump")
    assert reply["knowledge"] == reply["sources"][-1] == reply["candidates"][0]["knowledge"]
    assert [source["line"] for source in reply["sources"]] == [15, 17, 18, 19]
    assert citation(reply["knowledge"]) == "Pumpctl > First start (pumpctl.md, line 19)"
    assert json.loads(json.dumps(reply)) == reply


def test_a_decline_names_the_nearest_subjects_and_cites_nothing(say):
    reply = say("Who wrote Hamlet?", NOTHING)
    assert (reply["status"], reply["knowledge"], reply["sources"]) == ("not_covered", None, [])
    assert reply["candidates"][1]["knowledge"]["title"].split(" > ")[-1] in reply["generated_text"]


@pytest.mark.parametrize("utterance", ["Hello", "THANKS!!", "Great, bye."])
def test_small_talk_does_not_reach_the_selector(say, script, utterance):
    reply = say(utterance)
    assert (reply["status"], reply["sources"], script.asked) == ("social", [], [])


@pytest.mark.parametrize("utterance", ["Hi, how long is the warranty?", "Tell me more about radium", "next()", ""])
def test_a_question_in_the_words_of_small_talk_reaches_the_selector(say, utterance):
    assert say(utterance)["status"] == "answered"


def test_small_talk_that_may_name_a_subject_is_put_to_the_selector_first(empty, script):
    holidays = empty.extended([{"text": "We close on Good Morning day."}])
    assert holidays.reply([user("Good morning")])["status"] == "social"
    assert holidays.reply([user("Good Morning")])["status"] == "answered"
    script.wanted = NOTHING
    assert holidays.reply([user("Good Morning")])["status"] == "social"


def test_what_can_i_ask_gets_the_subjects(say):
    text = say("What can I ask?")["generated_text"]
    assert "- Marie Curie\n" in text
    assert "- Pumpctl: Installing, First start, Liquids and FAQ\n" in text


def test_a_repeated_question_is_put_to_the_selector_as_it_was_before(say, script):
    say("How many slots does the toaster have?", "four slots")
    first = say("How long is its warranty?", "five years")
    say("Thanks")
    assert say("how long is its warranty", "five years")["knowledge"] == first["knowledge"]
    assert utterances(script.asked[-1])[:-1] == utterances(script.asked[-2])[:-1]
    assert say("Say that again?", NOTHING)["generated_text"] == first["generated_text"]


def test_the_selector_reads_the_last_few_turns_and_selects_only_the_new_one(say, script):
    for word in ("Warsaw", "Paris", "radium", "Nobel", "1934"):
        say(f"What of {word}?", word)
    say("Hello")
    say("Who wrote Hamlet?", NOTHING)
    say("Why?")
    *answered, declined = earlier_picks(script)
    assert (len(answered), declined) == (HISTORY_TURNS - 1, None)
    assert answered[-1] == ("Marie Curie", "She died in 1934 of aplastic anaemia.")


@pytest.mark.parametrize(
    ("message", "title"),
    [
        ({"content": "The warranty lasts five years."}, "Toaster"),
        ({"content": "The warranty lasts one year.\n\nSource: Blender (blender.md, line 3)"}, "Blender"),
        ({"content": "Its warranty lasts for two years, happily."}, "Kettle"),
        ({"content": [{"type": "text", "text": "It flows into the Atlantic Ocean."}]}, "Amazon River"),
        ({"content": None, "knowledge": {"title": "Toaster", "text": "The toaster has four slots."}}, "Toaster"),
        ({"content": "Four.", "knowledge": "The toaster has four slots."}, "Toaster"),
        ({"content": "The toaster has four slots.", "knowledge": None}, None),
        ({"content": "Shakespeare did, around 1600, over two years."}, None),
    ],
)
def test_an_earlier_pick_is_recovered(assistant, script, message, title):
    assistant.reply([user("Why?"), {"role": "assistant", **message}, user("How?")])
    [pick] = earlier_picks(script)
    assert (pick and pick[0]) == title


def test_a_sentence_that_many_sections_have_is_traced_by_the_conversation(empty, script):
    texts = ("It is model {}.", "The warranty lasts two years.")
    shop = empty.extended([{"title": f"Pump P{n}", "text": text.format(n)} for n in range(80) for text in texts])
    replies = [{"role": "assistant", "content": text.format(63)} for text in texts]
    shop.reply([user("Which?"), replies[0], user("How long?"), replies[1], user("Why?")])
    assert [title for title, _ in earlier_picks(script)] == ["Pump P63"] * 2
    shop.reply([user("How long is the P71's warranty?"), replies[1], user("Why?")])
    assert [title for title, _ in earlier_picks(script)] == ["Pump P71"]


def test_system_messages_parts_and_messages_in_a_row_are_accepted(assistant, script):
    parts = [{"type": "text", "text": "Is it"}, {"type": "text", "text": "hot?"}]
    opening = {"role": "assistant", "content": "Welcome aboard."}
    assistant.reply([{"role": "system", "content": "Be brief."}, opening, user("The kettle."), user(parts)], "Tea")
    assert utterances(script.asked[0]) == ["The kettle. Is it hot?"]
    assert script.asked[0]["topic"] == "Tea"


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("Hello", "messages must be a list"),
        ([], "must end with one from the user"),
        (["Hello"], r"messages\[0\] must be a dict"),
        ([{"role": "tool", "content": ""}], "must be .user., .assistant. or .system."),
        ([user([{"type": "image_url"}])], 'must be a part with "text"'),
        ([user(None)], "must be a string"),
        ([user("a" * 20_001)], "the limit is 20,000"),
        ([{"role": "assistant", "content": "", "knowledge": 3}, user("Why?")], "must be a string or a dict"),
    ],
)
def test_malformed_messages_are_refused(assistant, messages, cause):
    with pytest.raises(InputError, match=cause):
        assistant.stream(messages)


def test_a_stream_gives_the_same_text(assistant, script):
    script.wanted = "pip install"
    parts = list(assistant.stream([user("How?")]))
    assert len(parts) > 1
    assert "".join(parts) == assistant.reply([user("How?")])["generated_text"]


def test_a_writer_words_prose_but_never_layout_declines_or_small_talk(chat, script):
    writer = SimpleNamespace(name="parrot", write=lambda conversation, passage: f"{passage.title} says so.")
    assistant = Assistant(CASES / "pumpctl.md", chat, writer=writer, unchecked=True)
    writers = []
    for utterance, script.wanted in [("Why?", "garden"), ("How?", "pip install"), ("Who?", NOTHING), ("Hi", "")]:
        writers.append(assistant.reply([user(utterance)])["writer"])
    assert writers == ["parrot", "quotation", None, None]


def test_threads_get_what_one_would(assistant, monkeypatch):
    always_pick_a_sentence(monkeypatch)
    chats = [[user(f"What about the kettle and {number}?")] for number in range(12)]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(assistant.reply, chats))
    assert [reply["knowledge"] for reply in together] == [assistant.reply(chat)["knowledge"] for chat in chats]


def test_without_documents_it_says_so(empty):
    assert empty.reply([user("Why?")])["status"] == "not_covered"
    assert empty.reply([user("")])["status"] == "social"
    assert empty.reply([user("Why?"), {"role": "assistant", "content": "So."}, user("Hello")])["status"] == "social"
