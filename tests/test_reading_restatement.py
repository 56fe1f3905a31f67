"""Questions as the readers get them, and the words that tell a near miss."""

import pytest
import torch

from modeling_mike.batch import Entry
from modeling_mike.selector_reading import Query, describe_wording, kinds_of, names_nothing, restate_last

DANUBE = Entry("Danube", "The Danube is a river in central Europe.", 0)
TOASTER = Entry("Toaster", "The warranty lasts five years.", 2)
ALIKE = [{"toaster", "blender"}, {"Amazon", "Danube"}]


def word_vectors(words):
    return torch.tensor([[float(word in group) for group in ALIKE] for word in words])


def restated(*utterances, picks=(), topic=""):
    return restate_last(utterances, picks, topic, word_vectors)


@pytest.mark.parametrize(
    ("utterances", "picks", "expected", "form"),
    [
        (["What is the Danube?", "how long is it"], [DANUBE], "How long is Danube?", "pronoun"),
        (["What is the Danube?", "Who wrote Hamlet, and when was it staged?"], [DANUBE], None, None),
        (["What is the Danube?", "Is it safe to eat raw pork sausages?"], [DANUBE], None, None),
        (["How long is the Amazon?", "And the Danube?"], [None], "How long is the Danube?", "ellipsis"),
        (["Does the toaster beep?", "What about the blender?"], [TOASTER], "Does the blender beep?", "ellipsis"),
        (["Tell me about the toaster", "What's the price?"], [TOASTER], "toaster: What's the price?", "short"),
        (
            ["What is the Danube?", "Tell me more.", "Where does it rise?"],
            [DANUBE] * 2,
            "Where does Danube rise?",
            "pronoun",
        ),
    ],
)
def test_a_follow_up_is_restated_and_a_whole_question_is_not(utterances, picks, expected, form):
    query = restated(*utterances, picks=picks)
    assert (query.restated, query.form) == (expected or query.plain, form)


def test_a_first_question_can_lean_on_the_topic():
    assert restated("When was she born?", topic="Marie Curie: Life").restated == "When was Marie Curie born?"


def test_a_section_number_is_no_subject():
    pick = Entry("Rules > 7.2. Appointment", "It lasts a year.", 0)
    assert restated("How long?", "Who decides it?", picks=[pick]).restated == "Who decides Appointment?"


def test_a_long_message_is_read_for_its_closing_question():
    query = restated("We moved house last week and cannot find anything. " * 30 + "How long is the warranty? Thanks.")
    assert (query.plain, query.form) == ("How long is the warranty?", "preamble")


@pytest.mark.parametrize("utterance", ["Go on.", "The oven is hot. What should I do now?", "OK, what's next?", ""])
def test_some_utterances_hand_over_the_lead(utterance):
    assert names_nothing(utterance)


@pytest.mark.parametrize("utterance", ["How much?", "Why?", "Done. What is the next ingredient?", "banned items"])
def test_others_ask_for_something(utterance):
    assert not names_nothing(utterance)


def test_kinds_of_question():
    assert [kind for kind, holds in kinds_of("Can I bring a dog?").items() if holds] == ["wants_yes_or_no"]


def test_a_code_or_a_name_must_match_whole():
    entries = [Entry("Errors", f"Error {code} means a fault.", n) for n, code in enumerate(["E4100", "E4104"])]
    question = "What does error E4104 mean on the Nile?"
    near_miss, match = describe_wording(Query(question, question), entries)
    assert (near_miss["codes_missing"], match["codes_missing"]) == (1, 0)
    assert near_miss["asked_found"] < match["asked_found"] < 1
    assert match["names_unknown"] == 1
