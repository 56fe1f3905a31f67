"""A change of subject, manufactured by joining two conversations."""

from dataset_scripts import pool_of
from modeling_mike.batch import title_and_text
from modeling_mike.processing_mike import MAX_CANDIDATES, Conversation, pool_sizes

NEW_TURNS = 2  # the turn that raises the new subject, and one that stays on it


def titles(conversation: Conversation) -> set[str]:
    return {title_and_text(sentence)[0] for sentence in conversation["knowledge"]} - {""}


def can_follow(conversation: Conversation, other: Conversation) -> bool:
    """Say whether `other` opens with the user raising a subject that nothing else gives away, such as its titles."""
    opening = other["turns"][0]
    if not (opening["utterance"] and opening.get("gold")) or bool(titles(conversation)) != bool(titles(other)):
        return False
    own = pool_sizes(conversation)
    fits = sum(own) + NEW_TURNS * own[-1] + sum(pool_sizes(other)[:NEW_TURNS]) <= MAX_CANDIDATES
    return fits and other["knowledge"][opening["gold"][0]] not in conversation["knowledge"]


def spliced(conversation: Conversation, other: Conversation) -> Conversation:
    """Add the first turns of `other` to the conversation. Its last pool stays on offer beside their new ones."""
    offset = len(conversation["knowledge"])
    turns = [{**turn, "candidates": pool_of(conversation, turn)} for turn in conversation["turns"]]
    last_pool = turns[-1]["candidates"]
    for turn in other["turns"][:NEW_TURNS]:
        gold = turn.get("gold") and [offset + index for index in turn["gold"]]
        turns.append({**turn, "gold": gold, "candidates": [*last_pool, *(offset + i for i in pool_of(other, turn))]})
    return {**conversation, "knowledge": [*conversation["knowledge"], *other["knowledge"]], "turns": turns}
