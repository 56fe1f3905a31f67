"""Wizard of Wikipedia (Dinan et al., 2019): find or download the official files, and convert their dialogs."""

from itertools import count
from pathlib import Path
from typing import Any

from datasets import DownloadManager, SplitGenerator

from .builder import ConversationBuilder, PlacedConversations
from .data_files import DataFiles, checksums, local_files, official_files
from .download import download
from .errors import DataError, located
from .json_files import FilePath, read_json_list
from .record import Record, excerpt

ARCHIVE_URL = "http://parl.ai/downloads/wizard_of_wikipedia/wizard_of_wikipedia.tgz"
ARCHIVE_SHA256 = "2a549627a83fea745efa2076a41d1c0078ad002ab2b54eae6a4e3d3d66ae24b7"
FOLDER = "the folder extracted from wizard_of_wikipedia.tgz"
FILE_NAMES = {
    "train": "train.json",
    "validation_seen": "valid_random_split.json",
    "validation_unseen": "valid_topic_split.json",
    "test_seen": "test_random_split.json",
    "test_unseen": "test_topic_split.json",
}
NO_PASSAGE_MARK = "no_passages_used"

TitledSentences = tuple[str, list[str]]
KnowledgeIndex = dict[tuple[str, str], int]  # (title, text) -> index into the conversation's knowledge


class WizardOfWikipedia(ConversationBuilder):
    def __init__(
        self, data_files: DataFiles | None, data_dir: FilePath | None, cache_dir: FilePath | None, drop_last_turn: bool
    ) -> None:
        self.drop_last_turn = drop_last_turn
        files = local_files(data_files, data_dir) if data_files else {}
        if data_dir and not files:
            files = official_files(Path(data_dir).expanduser(), FILE_NAMES, FOLDER)
        super().__init__(files, (checksums(files) or ARCHIVE_SHA256, drop_last_turn), cache_dir)

    def _split_generators(self, dl_manager: DownloadManager) -> list[SplitGenerator]:
        if not self.sources:
            archive = download(ARCHIVE_URL, ARCHIVE_SHA256, dl_manager)
            self.sources = official_files(Path(dl_manager.extract(str(archive))), FILE_NAMES, FOLDER)
        return super()._split_generators(dl_manager)

    def read(self, split: str, source: list[Path]) -> PlacedConversations:
        numbers = count()
        for path in source:
            is_empty = True
            for (place, value), number in zip(read_json_list(path), numbers, strict=False):
                with located(place):
                    conversation = convert_dialog(Record(value), self.drop_last_turn)
                if conversation["turns"]:
                    is_empty = False
                    yield place, {"id": f"wow-{split}-{number}", **conversation}
            if is_empty:
                raise DataError(f"{path}: no conversation has a wizard's turn to keep")


def convert_dialog(dialog: Record, drop_last_wizard_turn: bool) -> dict[str, Any]:
    topic = dialog.required("chosen_topic", str)
    topic_passage = (topic, dialog.list_of("chosen_topic_passage", str))
    entries = dialog.records("dialog")
    # Each wizard entry answers the one just before it, if that is the apprentice's.
    before = [None, *(None if is_wizard(entry) else entry for entry in entries)]
    exchanges = [(apprentice, entry) for apprentice, entry in zip(before, entries, strict=False) if is_wizard(entry)]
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
