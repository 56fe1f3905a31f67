"""The names of MIKe+'s relations, which `relations.py` computes.

A relation is a tensor of roughly unit scale that broadcasts to [turns, candidates]. A network has one input for each
field of the group that it reads, in the order written here, so adding or moving a field changes the checkpoint format.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, get_type_hints

from torch import Tensor


class ToTitle(NamedTuple):
    similarity: Tensor  # of a text with the candidate's title
    share_named: Tensor  # the share of that title's words that the text holds


class ToText(NamedTuple):
    """To something that was said."""

    similarity: Tensor
    overlap: Tensor
    standardised_similarity: Tensor
    standardised_overlap: Tensor
    is_meant: Tensor  # the probability that the text is about this candidate and no other
    title: ToTitle


class ToPicks(NamedTuple):
    """To the sentences that earlier turns picked."""

    last_similarity: Tensor
    best_similarity: Tensor  # with any pick in the window
    repeats_last: Tensor
    already_used: Tensor  # in the whole conversation
    same_document: Tensor  # as the last pick, from which the next four are measured
    is_next: Tensor
    is_next_but_one: Tensor
    nearness_after: Tensor
    nearness_before: Tensor


class ToDialogue(NamedTuple):
    previous_reply: ToText  # shows which sentences it drew on, even where the model's own pick was another
    previous_utterance_similarity: Tensor


class ToTopic(NamedTuple):
    similarity: Tensor
    title: ToTitle
    title_is_topic: Tensor
    has_topic: Tensor


class PlaceInDocument(NamedTuple):
    is_opening: Tensor
    earliness: Tensor  # 1, 1/2, 1/3, ... down the document


class Context(NamedTuple):
    """What both selectors read."""

    dialogue: ToDialogue
    topic: ToTopic
    is_titled: Tensor
    place: PlaceInDocument
    is_no_knowledge: Tensor
    length: Tensor
    is_first_turn: Tensor


def count_relations(group: type) -> int:
    return 1 if group is Tensor else sum(map(count_relations, get_type_hints(group).values()))


def flatten(group: tuple | Tensor) -> list[Tensor]:
    return [group] if isinstance(group, Tensor) else [relation for part in group for relation in flatten(part)]


def map_relations(change: Callable[[Tensor], Tensor], group: Any) -> Any:
    """The same group, with every relation changed."""
    return change(group) if isinstance(group, Tensor) else type(group)(*(map_relations(change, part) for part in group))
