"""What is said for a given ranking. The ranker is a fake, which gives each piece the chance that a test sets."""

from types import SimpleNamespace

import pytest
import tiny

from chat_mike import Assistant
from chat_mike.answering import replies
from chat_mike.answering.policy import ANSWER_LENGTH, UNSURE_LENGTH
from chat_mike.answering.ranking import Ranker, Ranking, Scored
from modeling_mike import InputError, KnowledgeGroundedChatPipeline

ASKING = tiny.ROOT / "tests" / "cases" / "asking"
FACTS = ["is steel", "holds a litre", "boils fast", "has a lid", "is light", "is blue"]
KETTLE = [f"It {fact}, like every other kettle that we have made since the firm was founded in 1921." for fact in FACTS]
SHOP = [
    *({"title": "Kettle", "text": text, "source": "kettle.md"} for text in KETTLE),
    {"title": "Toaster", "text": "There are two settings.", "source": "toast/toaster.md"},
    {"title": "Toaster", "text": "One browns, and one thaws.", "source": "toast/toaster.md"},
]


@pytest.fixture(scope="module")
def chat(encoder):
    model, processor = tiny.build(encoder, selector_type="passages", generator_type="none")
    model.config.selector_settings |= {"answer_threshold": 0.6, "decline_threshold": 0.8}
    return KnowledgeGroundedChatPipeline(model=model, processor=processor)


@pytest.fixture(scope="module")
def empty(chat):
    return Assistant(model=chat)


@pytest.fixture
def talk(empty, monkeypatch):
    """`talk.say(message, {words: chance})`. Earlier replies come back as bare text. `talk.asked` has the questions."""
    talk = SimpleNamespace(assistant=empty.extended(SHOP), messages=[], asked=[], chances={})

    def rank(ranker, question, pool=None):
        talk.asked.append(question)
        texts = {row: ranker.index.pieces[row]["text"] for row in pool or ranker.search(question)}
        chances = talk.chances.get(question.text, talk.chances)
        scored = [Scored(row, sum(p for words, p in chances.items() if words in texts[row])) for row in texts]
        scored.append(Scored(None, 1 - sum(each.score for each in scored)))
        return Ranking(sorted(scored, key=lambda each: -each.score), 0.9)

    def say(message, chances=None, **options):
        talk.chances = chances or {}
        talk.messages.append({"role": "user", "content": message})
        reply = talk.assistant.reply(talk.messages, **options)
        talk.messages.append({"role": "assistant", "content": reply["generated_text"]})
        return reply

    monkeypatch.setattr(Ranker, "__call__", rank)
    talk.say, talk.over = say, lambda knowledge: setattr(talk, "assistant", empty.extended(knowledge))
    return talk


def test_a_sure_sentence_is_shown_alone(talk):
    assert talk.say("How fast?", {"boils": 0.97})["generated_text"] == KETTLE[2]


def test_doubt_within_a_section_shows_more_of_it(talk):
    reply = talk.say("What is it like?", {"litre": 0.3, "lid": 0.35})
    assert (reply["status"], reply["knowledge"]["text"]) == ("answered", KETTLE[3])
    assert " ".join(KETTLE[1:4]) in reply["generated_text"]
    assert "settings" not in reply["generated_text"]


def test_a_sentence_that_only_announces_runs_on(talk):
    assert "thaws" in talk.say("Which settings?", {"two settings": 0.99})["generated_text"]


def test_doubt_between_sections_shows_both_with_their_sources_and_either_can_be_opened(talk):
    reply = talk.say("What does it do?", {"boils": 0.4, "thaws": 0.3})
    assert reply["status"] == "unsure"
    assert reply["generated_text"].startswith(f"{replies.NOT_SURE}\n\n[1] Kettle (kettle.md)\n")
    assert "\n\n[2] Toaster (toast/toaster.md)\n" in reply["generated_text"]
    assert [piece["source"] for piece in reply["citations"]] == ["kettle.md", "toast/toaster.md"]
    assert talk.say("Say that again")["generated_text"] == reply["generated_text"]
    opened = talk.say("The second one, please")
    assert (opened["status"], opened["knowledge"]["title"]) == ("answered", "Toaster")


def test_only_when_nothing_is_close_is_nothing_found(talk):
    assert talk.say("Is it red?", {"blue": 0.25})["status"] == "unsure"
    reply = talk.say("Who wrote Hamlet?", {"blue": 0.1})
    assert (reply["status"], reply["sources"], reply["knowledge"]) == ("not_covered", [], None)
    assert reply["generated_text"].startswith("I found nothing")


def test_replies_keep_to_their_lengths(talk):
    talk.over([{"title": title, "text": f"{title}{n} " + "word " * 30} for title in "AB" for n in range(12)])
    spread = {f"A{n} ": 0.08 for n in range(12)}
    assert 600 < len(talk.say("Which?", spread | {"A1 ": 0.5, "A11 ": 0})["generated_text"]) <= ANSWER_LENGTH
    both = {f"{title}{n} ": 0.04 for title in "AB" for n in range(12)}
    assert ANSWER_LENGTH < len(talk.say("Which now?", both)["generated_text"]) <= UNSURE_LENGTH


def test_no_writer_rewords_an_unsure_reply(talk, chat):
    writer = SimpleNamespace(name="parrot", write=lambda conversation, passage: "Yes.")
    talk.assistant = Assistant(SHOP, chat, writer=writer, unchecked=True)
    assert talk.say("Is it blue?", {"blue": 0.95})["generated_text"] == "Yes."
    reply = talk.say("Is it red?", {"blue": 0.4})
    assert (reply["writer"], KETTLE[5] in reply["generated_text"]) == ("quotation", True)


def test_two_questions_get_two_answers_and_a_missing_one_is_named(talk):
    chances = {"what colour is the kettle": {"blue": 0.99}, "can the toaster thaw?": {"thaws": 0.99}}
    reply = talk.say("what colour is the kettle and can the toaster thaw?", chances)
    assert reply["generated_text"] == f"{KETTLE[5]}\n\nOne browns, and one thaws."
    reply = talk.say("Who wrote Hamlet? Also, can the toaster thaw?", chances | {"Who wrote Hamlet?": {}})
    assert reply["generated_text"].endswith('thaws.\n\nI found nothing on "Who wrote Hamlet?".')


@pytest.mark.parametrize(
    ("message", "files"),
    [
        ("What does it do, according to toaster.md?", None),
        ("What does it do?", ["toast"]),
        ("What does it do?", ["toast/toaster.md"]),
    ],
)
def test_a_named_file_is_the_only_one_that_answers(talk, message, files):
    reply = talk.say(message, {"boils": 0.05, "thaws": 0.9}, files=files)
    assert {each["knowledge"]["title"] for each in reply["candidates"] if each["knowledge"]} == {"Toaster"}


def test_a_message_cannot_reach_past_the_callers_files(talk):
    assert talk.say("What is in kettle.md?", {"boils": 0.9}, files=["toast"])["sources"] == []
    talk.say("What does it do?", {"boils": 0.4, "steel": 0.1})
    for message in ("the first one", "say that again", "tell me more", "summarise this", "what can I ask?"):
        assert "kettle" not in talk.say(message, files=["toast"])["generated_text"].casefold()


def test_an_unknown_file_is_said_to_be_so(talk):
    reply = talk.say("What is the price in oven.pdf?", {"boils": 0.9})
    assert reply["status"] == "unsure"
    assert reply["generated_text"].endswith(replies.no_such_file("oven.pdf"))
    assert talk.say("What is the price in oven.pdf?")["status"] == "not_covered"
    with pytest.raises(InputError, match="no source is named 'oven'"):
        talk.say("Why?", files=["oven"])


@pytest.mark.parametrize("folder", ["editions", "versions-swapped"])
def test_the_edition_in_force_answers(talk, folder):
    talk.over(ASKING / folder)
    reply = talk.say("What does it cost?", {"locker key": 0.9, "meal allowance": 0.9})
    assert "2026" in reply["knowledge"]["source"]
    assert replies.WITHDRAWN not in reply["generated_text"]


@pytest.mark.parametrize(("message", "words"), [("What did a key cost in 2022?", "key"), ("Is it 15?", "15 euros")])
def test_a_withdrawn_edition_answers_only_with_a_note(talk, message, words):
    talk.over(ASKING / "editions")
    assert (
        talk.say(message, {words: 0.99})["generated_text"]
        == f"{replies.WITHDRAWN}\n\nA lost locker key costs 15 euros."
    )
    assert talk.say("Tell me more")["generated_text"].startswith(
        f"{replies.WITHDRAWN}\n\nA lane can be booked up to 28"
    )


def test_no_row_answers_a_question_about_many(talk):
    talk.over(ASKING / "deliveries.csv")
    assert talk.say("How many went to Otter Inn on 15 January?", {"692": 0.95})["status"] == "answered"
    assert talk.say("Which delivery was the largest?", {"692": 0.95})["status"] == "unsure"


@pytest.mark.parametrize(
    ("message", "holds"),
    [
        (
            "tl;dr",
            "pear harvest fell by a third and what the cooperative will do about it.\n\nIt has parts on Weather, ",
        ),
        ("What's the report about?", "pear harvest"),
        ("Could you summarise the section on pests", "Codling moth"),
    ],
)
def test_an_overview_has_the_opening_and_the_headings(talk, message, holds):
    talk.over(ASKING / "orchard-report.md")
    assert holds in talk.say(message)["generated_text"]
    assert talk.asked == []


def test_an_overview_of_what_has_no_heading_is_a_question(talk):
    assert talk.say("What is the lid about?", {"lid": 0.99})["generated_text"] == KETTLE[3]
    assert talk.say("Summarise this")["generated_text"].startswith(KETTLE[0])


def test_thanks_that_name_the_subject_are_thanks(talk):
    talk.say("How fast?", {"boils": 0.97})
    assert talk.say("Thank you so much for the tip on the kettle!", {"boils": 0.97})["status"] == "social"
    assert talk.say("thanks for that but is it blue", {"blue": 0.97})["status"] == "answered"


@pytest.mark.parametrize("message", ["thanks for that who makes it", "thanks what about for the lid"])
def test_a_question_after_thanks_is_kept(talk, message):
    assert talk.say(message, {"lid": 0.97})["status"] == "answered"


@pytest.mark.parametrize(
    ("title", "text", "withdrawn"),
    [
        ("WITHDRAWN: Leave", "Ask early.", True),
        ("Leave - superseded", "Ask early.", True),
        ("Leave", "Note: this policy has been replaced.", True),
        ("Leave", "This policy has replaced that of 2019.", False),
        ("Leave", "If this document is out of date, tell us.", False),
        ("Deprecated features", "Deprecated since version 3.", False),
    ],
)
def test_only_a_document_that_says_so_of_itself_is_withdrawn(talk, title, text, withdrawn):
    talk.over([{"title": title, "text": text, "source": "leave.md"}])
    assert bool(talk.assistant.policy.withdrawn) == withdrawn


def test_a_passage_stays_in_its_file_even_under_one_title(talk):
    talk.over([{"title": "Pay", "text": f"It is {name}.", "source": f"{name}.md"} for name in ("public", "secret")])
    assert talk.say("What is it?", {"public": 0.7}, files=["public.md"])["generated_text"] == "It is public."


@pytest.mark.parametrize(
    ("message", "rest", "named"),
    [
        ("How many days in Sick leave policy.pdf?", "How many days?", ["Sick leave policy.pdf"]),
        ("How do I install from requirements.txt?", None, []),
        ("Who wrote the staff handbook, on .NET?", None, []),
    ],
)
def test_a_files_name_is_taken_out_only_where_it_says_where_to_look(talk, message, rest, named):
    sources = ["Leave policy.pdf", "Sick leave policy.pdf", "requirements.txt", "Staff handbook"]
    talk.over([{"text": "See requirements.txt now.", "source": source} for source in sources])
    assert talk.assistant.interpreter.named_files(message) == (rest or message, named, None)


def test_a_column_named_total_is_no_total_of_the_rows(talk, tmp_path):
    (tmp_path / "orders.csv").write_text("Order,Total\n7,40\n8,55\n")
    talk.over(tmp_path / "orders.csv")
    messages = "What is the total of all orders?", "How many orders are there?", "Is the total of order 7 at least 9?"
    assert [talk.say(each, {"40": 0.95})["status"] for each in messages] == ["unsure", "unsure", "answered"]


def test_a_bare_term_that_is_half_found_is_unsure(talk):
    assert [talk.say(term, {"lid": 0.95})["status"] for term in ("kettle lids", "kettle filter")] == [
        "answered",
        "unsure",
    ]


@pytest.mark.parametrize(("message", "text"), [("What's next?", "Boil it."), ("Tell me more.", "Any water will do.")])
def test_next_goes_to_the_next_numbered_heading_and_more_stays(talk, message, text):
    steps = [("1. Fill", "Fill it."), ("1. Fill", "Any water will do."), ("2. Boil", "Boil it.")]
    talk.over([{"title": f"Tea > {heading}", "text": said} for heading, said in steps])
    talk.say("How do I start?", {"Fill it": 0.99})
    assert talk.say(message)["generated_text"] == text


def test_doubt_about_a_code_does_not_show_the_entries_beside_it(talk):
    talk.over([{"title": "Errors", "text": f"E{code} is a fault."} for code in range(410, 420)])
    assert talk.say("What is e415?", {"E415": 0.8, "E416": 0.1})["generated_text"] == "E415 is a fault."
