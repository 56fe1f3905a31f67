"""The names of the reading selector's further relations, which `readings.py` computes. See `relation_groups.py`."""

from typing import NamedTuple

from torch import Tensor


class Standing(NamedTuple):
    """A score, and how it stands among the turn's scored candidates. All but `best` are 0 for the others."""

    score: Tensor
    behind_best: Tensor
    best: Tensor
    share: Tensor  # of a softmax


class Read(NamedTuple):
    rough: Standing  # by vectors and words, before any reading
    plain: Standing  # the reranker's, for the question as it was put
    restated: Standing  # and as it would stand alone
    is_extracted: Tensor  # The extractor read it too.
    span: Tensor  # the score of its best span
    span_margin: Standing  # by which that span beats "no answer"


class Asking(NamedTuple):
    """Of the utterance; [turns] each. `follow_ups.py` describes the first four."""

    has_pronoun: Tensor
    is_ellipsis: Tensor
    is_short: Tensor
    has_preamble: Tensor
    # The extractor knows questions of fact, and little of the other kinds.
    wants_yes_or_no: Tensor
    wants_steps: Tensor
    wants_number: Tensor
    wants_name: Tensor
    wants_reason: Tensor
    wants_definition: Tensor
    wants_more: Tensor
    has_question_word: Tensor
    names_nothing: Tensor  # as "OK, what's next?"
    length: Tensor


class InHand(NamedTuple):
    """To the subject of the conversation."""

    is_in_hand: Tensor  # under the last pick's title, or before any pick under the topic's
    same_outermost_title: Tensor
    any_pick_yet: Tensor
    after_decline: Tensor
    share_told: Tensor  # of its words, by the previous reply


class ToFurthestPick(NamedTuple):
    """To the furthest pick in the candidate's document, where leading goes on after an interruption."""

    is_begun: Tensor
    is_furthest: Tensor
    is_next: Tensor
    is_next_but_one: Tensor
    nearness_after: Tensor


class Shape(NamedTuple):
    has_digit: Tensor
    is_sentence: Tensor  # and not a scrap, such as an item of a list


class Situation(NamedTuple):
    """What both selectors read, beside MIKe+'s relations."""

    in_hand: InHand
    progress: ToFurthestPick
    shape: Shape
