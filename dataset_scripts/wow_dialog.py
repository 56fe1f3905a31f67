"""Turn one Wizard of Wikipedia dialog into a conversation."""

from collections.abc import Iterator
from typing import Any

from .errors import DataError
from .record import Record, excerpt

NO_PASSAGE_MARK = "no_passages_used"

TitledSentences = tuple[str, list[str]]
KnowledgeIndex = dict[tuple[str, str], int]  # (title, text) -> index into the conversation's knowledge


def convert_dialog(dialog: Record, drop_last_wizard_turn: bool) -> dict[str, Any]:
    topic = dialog.required("chosen_topic", str)
    topic_passage = (topic, dialog.list_of("chosen_topic_passage", str))
    entries = dialog.records("dialog")
    exchanges = list(pair_speakers(entries))
    if drop_last_wizard_turn and entries and is_wizard(entries[0]):
        exchanges.pop()

    knowledge: KnowledgeIndex = {}
    turns: list[dict[str, Any]] = []
    previous_wizard = None
    for apprentice, wizard in exchanges:
        # Never the wizard's own passages: they were retrieved with the reply that is to be predicted.
        passages = [topic_passage, *retrieved_passages(apprentice), *retrieved_passages(previous_wizard)]
        turns.append(
            {
                "utterance": apprentice.required("text", str) if apprentice else "",
                "response": wizard.required("text", str),
                "candidates": add_pool(passages, knowledge),
            }
        )
        previous_wizard = wizard

    # After all the pools, so that a gold from outside its pool cannot disturb a later passage's order.
    for turn, (_, wizard) in zip(turns, exchanges, strict=True):
        turn["gold"] = find_gold(wizard, turn["candidates"], knowledge)
    return {"topic": topic, "knowledge": [{"title": title, "text": text} for title, text in knowledge], "turns": turns}


def is_wizard(entry: Record) -> bool:
    speaker = entry.required("speaker", str)
    if not speaker.endswith(("Wizard", "Apprentice")):
        raise DataError(f"{entry.path_to('speaker')} must be a Wizard or an Apprentice, not {excerpt(speaker)}")
    return speaker.endswith("Wizard")


def pair_speakers(entries: list[Record]) -> Iterator[tuple[Record | None, Record]]:
    """Pair each wizard entry with the apprentice entry just before it, if there is one."""
    apprentice = None
    for entry in entries:
        if is_wizard(entry):
            yield apprentice, entry
            apprentice = None
        else:
            apprentice = entry


def retrieved_passages(entry: Record | None) -> list[TitledSentences]:
    passages = entry.records("retrieved_passages") if entry else []
    return [(title, passage.list_of(title, str)) for passage in passages for title in passage.fields]


def add_pool(passages: list[TitledSentences], knowledge: KnowledgeIndex) -> list[int]:
    """Add the passages' sentences to `knowledge` and return their indices, in retrieval order."""
    first_with_title: dict[str, list[str]] = {}
    for title, sentences in passages:
        first_with_title.setdefault(title, sentences)
    return [
        knowledge.setdefault((title, text), len(knowledge))
        for title, sentences in first_with_title.items()
        for text in dict.fromkeys(sentences)
    ]


def find_gold(wizard: Record, candidates: list[int], knowledge: KnowledgeIndex) -> list[int] | None:
    """Find the checked sentence by its text, since `checked_passage` can be empty or wrong."""
    if not wizard.has("checked_sentence"):
        return None
    gold_text = checked_value(wizard, "checked_sentence")
    if gold_text in ("", NO_PASSAGE_MARK):
        return []
    gold_title = checked_value(wizard, "checked_passage")
    titles = {index: title for (title, text), index in knowledge.items() if text == gold_text}
    matches = [index for index in candidates if index in titles] or list(titles)
    if not matches:
        title = "" if gold_title == NO_PASSAGE_MARK else gold_title
        return [knowledge.setdefault((title, gold_text), len(knowledge))]
    return sorted(matches, key=lambda index: titles[index] != gold_title)


def checked_value(wizard: Record, key: str) -> str:
    """Return the value of an object that has one key or none."""
    checked = Record(wizard.optional(key, dict) or {}, wizard.path_to(key))
    return next((checked.required(name, str) for name in checked.fields), "")
