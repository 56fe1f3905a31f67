"""Messages as people type them, to questions for the model."""

import pytest

from chat_mike.answering.spelling import defined_acronyms, spellings_for, without_typos
from chat_mike.answering.understanding import WORDS_READ, question_last, separate_questions
from chat_mike.retrieval.words import Postings, WordSearch
from modeling_mike.english import stem

IS_ENGLISH = {"bod"}.__contains__
STORY = "We moved house last month, and most of the paperwork is still in boxes somewhere in the garage. " * 2


@pytest.mark.parametrize(
    "forms",
    [
        "apply applies applied applying",
        "try tries tried trying",
        "use uses used using",
        "need needs needed",
        "cancel cancelled cancelling cancellation",
        "create creates creating creation",
        "box boxes",
        "policy policies",
        "status statuses",
        "pay pays payment payments",
        "set sets setting settings",
        "access accessed accesses",
    ],
)
def test_a_words_forms_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


def test_other_words_and_codes_keep_theirs():
    words = ["string", "strong", "thing", "this", "app", "apply", "red", "ring", "e41s", "e41"]
    assert len(set(map(stem, words))) == len(words)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("is glaicer supported", "is glacier supported"),
        ("Am I eligable?", "Am I eligible?"),
        ("the Cermony", "the Ceremony"),
        ("is the glazier here", "is the glazier here"),  # English, though the documents lack it
        ("run --eligable on glaicer.txt", "run --eligable on glaicer.txt"),
    ],
)
def test_typos_are_mended_from_the_documents_words(typed, meant):
    documents = WordSearch(
        [Postings.build(["Glacier storage is supported.", "Staff are eligible for the ceremony."])], [2]
    )
    mended, corrections = without_typos(typed, documents, {"glazier", "glacier", "eligible", "ceremony"}.__contains__)
    assert (mended, len(corrections)) == (meant, typed != meant)


def test_an_acronym_and_its_long_form_are_read_as_the_question_has_them():
    texts = ["Get a Hot Work Permit (HWP) from the DoE (a typo) or the BOD (Board of Directors).", "Ask us (NOW)."]
    acronyms = defined_acronyms(texts)
    assert acronyms == {"HWP": "Hot Work Permit", "BOD": "Board of Directors"}
    assert spellings_for("my bod aches", acronyms, IS_ENGLISH).terms == ()
    assert (
        spellings_for("how long is a hwp valid", acronyms, IS_ENGLISH).respell("A hot work permit lasts.")
        == "A HWP lasts."
    )
    assert (
        spellings_for("Who is on the board of directors?", acronyms, IS_ENGLISH).respell("BOD, BODY")
        == "Board of Directors, BODY"
    )


@pytest.mark.parametrize("asked", ["13 February 2025", "Feb 13th, 2025", "2025-02-13", "13/2/2025", "13th of feb"])
@pytest.mark.parametrize("written", ["2025-02-13", "February 13, 2025", "13.02.2025", "2/13/2025", "13-Feb-2025"])
def test_a_date_is_read_as_the_question_spells_it(asked, written):
    spellings = spellings_for(f"What came on {asked}?", {}, IS_ENGLISH)
    assert spellings.respell(f"Date: {written}; Next: 2025-02-14") == f"Date: {asked}; Next: 2025-02-14"


def test_a_date_that_could_be_two_matches_neither():
    assert spellings_for("What came on 1 February 2024?", {}, IS_ENGLISH).respell("01/02/2024") == "01/02/2024"


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        ("How tall is the tower and when was Curie born?", 2),
        ("Is parking free? Also, who signs the form?", 2),
        ("Can I claim if I was travelling and was robbed?", 1),
        ("Who do I tell if I am ill and do I need a note?", 2),
        ("Does it affect school? How?", 1),
        ("what if i quit and do not return the laptop", 1),
        ("I tried to log in and what I got was an error", 1),
    ],
)
def test_questions_are_separated_only_if_each_asks_for_something(message, parts):
    assert len(separate_questions(message)) == parts


def test_a_long_message_keeps_its_story_and_ends_with_its_question():
    question = "How long is the kettle's warranty?"
    assert question_last(f"{question} {STORY}") == question_last(STORY + question) == (STORY.strip(), question)
    story, last = question_last(f"I am in Leeds. {STORY * 9} It leaks. {question}")
    assert (story[:14], story[-9:], last) == ("I am in Leeds.", "It leaks.", question)
    assert len(f"{story} {last}".split()) <= WORDS_READ
