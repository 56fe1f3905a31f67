"""CookDial (Jiang et al., 2022), in which an agent leads a cook through a recipe."""

import re
import zlib
from collections.abc import Iterator
from typing import Any

from .errors import DataError
from .github import GitHubCorpus
from .json_files import parse_record
from .record import Record

POINTER = re.compile(r"\b(ing|inst|ac|dur|temp|tool)-(\d+)")  # All but the first point into a step.
REQUEST = re.compile(r"\breq_(?!instruction\b|start\b)")  # Those two hand the lead to the agent.
NO_KNOWLEDGE = re.compile(r"fence|^((thank|goodbye)\(\);?\s*)+$")  # The agent cannot say, or is only polite.


class CookDial(GitHubCorpus):
    URL = "https://github.com/YiweiJiang2015/CookDial/archive/97a5d3f001f64e078d53c504bb0a7f4affba7e2b.zip"
    SHA256 = "51872879021f9c9231b48bff1e269040c8f2dfe300c30e67216a2a1f1d454b62"
    PATTERNS = ("data/dialog/*.json", "data/recipe/*.json")

    def convert(self, files: dict[str, Record]) -> Iterator[tuple[str, dict[str, Any]]]:
        numbered = {re.split(r"[._]", name)[0]: name for name in files}
        for dialog in (name for name in files if name.startswith("data/dialog/")):
            number = dialog.removeprefix("data/dialog/").partition(".")[0]
            if not (recipe := numbered.get(f"data/recipe/{number}")):
                raise DataError(f"{dialog} has no recipe in data/recipe")
            title, parts = files[recipe].required("title", str), files[recipe].records("content")
            texts = {part.required("id", str): re.sub(r"^\d+\)\s*", "", part.required("text", str)) for part in parts}
            turns = list(convert_turns(files[dialog].records("messages"), list(texts)))
            knowledge = [{"title": title, "text": text.strip()} for text in texts.values()]
            yield split_of(title), {"id": f"cookdial-{number}", "topic": title, "knowledge": knowledge, "turns": turns}


def split_of(title: str) -> str:
    """The corpus has no official split."""
    bucket = zlib.crc32(title.encode()) % 100
    return "train" if bucket < 50 else "validation" if bucket < 65 else "test"


def convert_turns(messages: list[Record], parts: list[str]) -> Iterator[dict[str, Any]]:
    furthest_step = -1
    for number, (user, agent) in enumerate(zip(messages[::2], messages[1::2], strict=False)):
        acts = agent.required("annotations", str)
        notes = parse_record(user.required("annotations", str).encode(), user.path_to("annotations"))
        intents = notes.required("intent", str)
        pointed = (f"{'ing' if kind == 'ing' else 'inst'}-{place}" for kind, place in POINTER.findall(acts))
        gold = [] if NO_KNOWLEDGE.search(acts) else [parts.index(part) for part in pointed if part in parts] or None
        steps = [i for i in gold or [] if parts[i].startswith("inst") and acts.startswith("inform_instruction")]
        leader = "user" if REQUEST.search(intents) else "system" if steps and steps[0] > furthest_step else None
        furthest_step = max([furthest_step, *steps])
        yield {
            "utterance": user.required("utterance", str).strip(),
            "response": agent.required("utterance", str).strip(),
            "gold": gold,
            "initiative": leader if number and gold else None,
        }
