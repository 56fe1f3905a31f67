"""What is said for a given ranking. The ranker is a fake, which gives each piece the chance that a test sets."""

from types import SimpleNamespace

import pytest
import talking
import tiny

from chat_mike import Assistant
from chat_mike.answering import replies
from chat_mike.answering.policy import ANSWER_LENGTH, UNSURE_LENGTH
from chat_mike.documents import Reading, split_text
from modeling_mike import InputError

ASKING = tiny.ROOT / "tests" / "cases" / "asking"
SURE = ASKING.with_name("sure")
FACTS = ["is steel", "holds a litre", "boils fast", "has a lid", "is light", "is blue"]
KETTLE = [f"It {fact}, like every other kettle that we have made since the firm was founded in 1921." for fact in FACTS]
SHOP = [
    *({"title": "Kettle", "text": text, "source": "kettle.md"} for text in KETTLE),
    {"title": "Toaster", "text": "There are two settings.", "source": "toast/toaster.md"},
    {"title": "Toaster", "text": "One browns, and one thaws.", "source": "toast/toaster.md"},
]


@pytest.fixture(scope="module")
def chat(encoder):
    return talking.thresholded(encoder)


@pytest.fixture(scope="module")
def empty(chat):
    return Assistant(model=chat)


@pytest.fixture
def talk(empty, monkeypatch):
    talk = talking.talk_to(empty, monkeypatch)
    talk.over(SHOP)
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


@pytest.mark.parametrize("wanted", ["the third one", "3", "the last one"])
def test_a_third_passage_is_offered_if_it_fits_and_can_be_opened(talk, wanted):
    talk.over([{"title": name, "text": f"The {name} is red."} for name in ("pot", "pan", "cup", "jug")])
    reply = talk.say("What is red?", {"pot": 0.3, "pan": 0.25, "cup": 0.2, "jug": 0.15})
    assert [piece["title"] for piece in reply["citations"]] == ["pot", "pan", "cup"]
    assert talk.say(wanted)["generated_text"] == "The cup is red."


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
def test_a_withdrawn_edition_is_never_shown_without_a_note_or_instead_of_the_one_in_force(talk, folder):
    talk.over(ASKING / folder)
    [old] = talk.assistant.interpreter.withdrawn
    reply = talk.say("What does it cost?", {"locker key": 0.45, "meal allowance": 0.45})
    assert reply["status"] == "unsure"
    assert any("2026" in piece["source"] for piece in reply["citations"])
    assert reply["generated_text"].startswith(f"{replies.withdrawn(old)}\n\n{replies.NOT_SURE}")


def test_a_withdrawn_edition_answers_only_with_a_note(talk):
    talk.over(ASKING / "editions")
    [note] = map(replies.withdrawn, talk.assistant.interpreter.withdrawn)
    reply = talk.say("What did a key cost in 2022?", {"15 euros": 0.99})
    assert reply["generated_text"] == f"{note}\n\nA lost locker key costs 15 euros."
    assert talk.say("Tell me more")["generated_text"].startswith(f"{note}\n\nA lane can be booked up to 28")


@pytest.mark.parametrize("folder", ["mileage-list", "mileage-table"])
def test_a_status_in_a_list_or_table_withdraws_a_file(talk, folder):
    talk.over(SURE / folder)
    assert talk.assistant.interpreter.withdrawn == {"old.md"}


def test_copies_count_once_and_one_that_disagrees_is_shown(talk):
    talk.over(SURE / "copies")
    assert talk.say("Where are badges?", {"east desk": 0.24})["status"] == "answered"
    reply = talk.say("Where do I park?", {"level two": 0.28, "level five": 0.12})
    assert (reply["status"], reply["passages"]) == ("unsure", [f"Visitors park on level {n}." for n in ("two", "five")])


def test_a_corrected_word_is_shown_and_a_corrected_name_is_unsure(talk, monkeypatch):
    monkeypatch.setattr(
        "chat_mike.retrieval.encoding.Encoder.is_english",
        lambda encoder, word: word.islower() and word != "bilton" and word != "brnach",
    )
    talk.over(SURE / "branches.md")
    for message, status, note in [
        ("When does Bilton close?", "unsure", 'Showing "Bolton", not "Bilton".'),
        ("When does the Bolton brnach close?", "answered", 'Showing "branch", not "brnach".'),
    ]:
        reply = talk.say(message, {"Bolton": 0.99})
        assert (reply["status"], reply["generated_text"].endswith(note)) == (status, True)


def test_untitled_sentences_of_two_files_are_no_editions_of_each_other(talk):
    talk.over([{"text": "Tea is hot.", "source": "tea.md"}, {"text": "Bees dance.", "source": "bees.md"}])
    assert talk.say("Is tea hot?", {"Tea": 0.8, "Bees": 0.2})["status"] == "answered"


def test_a_heading_that_alone_tells_twins_apart_is_named(talk):
    talk.over(SURE / "hotels")
    assert talk.say("And in Leeds?", {"80 pounds": 0.99})["generated_text"].endswith(replies.under("Leeds"))
    assert talk.say("And trains?", {"standard": 0.99})["generated_text"] == "Book standard class."


def test_a_passage_with_a_gap_is_unsure(talk, tmp_path):
    (tmp_path / "fees.html").write_text("<h1>Fees</h1><p>The fee is <img src='fee.png'> a day.</p>")
    talk.over(tmp_path / "fees.html")
    assert talk.say("What is the fee?", {"The fee": 0.99})["status"] == "unsure"


def judged(talk, chat, choose):
    seen = []
    judge = SimpleNamespace(name="owl", choose=lambda *given: seen.append(given) or choose(*given))
    talk.assistant = Assistant(SHOP, chat, judge=judge)
    return seen


def test_a_judge_chooses_the_passage_or_none_and_the_reply_is_still_a_quotation(talk, chat):
    def choose(conversation, passages):
        return (
            next((n for n, each in enumerate(passages) if "thaw" in each.text), None)
            if "thaw" in conversation[-1]["content"]
            else None
        )

    judged(talk, chat, choose)
    reply = talk.say("Can it thaw?", {"boils": 0.1})
    assert (reply["status"], reply["knowledge"]["title"], reply["writer"]) == ("answered", "Toaster", "quotation")
    assert talk.say("Is it red?", {"blue": 0.99})["status"] == "not_covered"


def test_a_judge_that_fails_leaves_our_decision_and_small_talk_and_leading_never_ask_it(talk, chat):
    seen = judged(talk, chat, lambda conversation, passages: 99)
    reply = talk.say("How fast?", {"boils": 0.97})
    assert (reply["generated_text"], "The judge (owl)" in reply["notice"]) == (KETTLE[2], True)
    assert [talk.say(said)["notice"] for said in ("Tell me more", "next", "ok", "Thanks!")] == [None] * 4
    assert len(seen) == 1


@pytest.mark.parametrize("message", ["Walk me through boiling", "Skip to step 2 of boiling", "Back to the boiling"])
def test_a_judge_is_asked_only_if_a_request_for_steps_finds_no_procedure(talk, chat, tmp_path, message):
    seen = judged(talk, chat, lambda conversation, passages: None)
    assert talk.say(message, {"boils": 0.97})["status"] == "not_covered"
    (tmp_path / "tea.md").write_text("# Tea\n\n1. Fill the pot.\n2. Add the leaves.\n3. Wait.\n")
    talk.assistant = talk.assistant.extended(tmp_path)
    assert talk.say("Walk me through tea", {"Fill": 0.97})["step"] == {"number": 1, "of": 3}
    assert len(seen) == 1


def test_a_judges_failure_is_reported_beside_an_unknown_file(talk, chat):
    judged(talk, chat, lambda conversation, passages: 99)
    assert "The judge (owl)" in talk.say("According to pots.md, how fast?", {"boils": 0.97})["notice"]


def test_a_judge_cannot_make_one_row_the_sure_answer_about_many(talk, chat, tmp_path):
    judged(talk, chat, lambda conversation, passages: 0)
    (tmp_path / "sales.csv").write_text("Shop,Sales\nLeeds,5\nYork,9\n")
    talk.assistant = talk.assistant.extended(tmp_path / "sales.csv")
    assert talk.say("Which shop has the highest sales?", {"Leeds": 0.99})["status"] == "unsure"


def test_a_judge_gets_at_most_eight_passages(talk, chat):
    seen = judged(talk, chat, lambda conversation, passages: 0)
    talk.assistant = talk.assistant.extended([{"title": f"Pot {n}", "text": f"Pot {n} is red."} for n in range(20)])
    talk.say("Which pot is red?")
    assert len(seen[0][1]) == 8


def test_untitled_paragraphs_are_passages_of_their_own(talk):
    talk.over(Reading(split_text("Ann Lee sails. She won in 1990.\n\nBo Ray runs. He won in 2004.", "", "text"), []))
    index = talk.assistant.index
    assert (index.passages, index.for_selector(3)["title"]) == ([range(2), range(2, 4)], "text > Bo Ray runs.")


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
        ("Leave", "Deprecated: the old flag. Use the new one.", False),
        ("Leave", "Superseded by: Leave 2026", True),
        ("Leave > Superseded", "Ask early.", True),
        ("Deprecated features", "Deprecated since version 3.", False),
    ],
)
def test_only_a_document_that_says_so_of_itself_is_withdrawn(talk, title, text, withdrawn):
    talk.over([{"title": title, "text": text, "source": "leave.md"}])
    assert bool(talk.assistant.interpreter.withdrawn) == withdrawn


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
