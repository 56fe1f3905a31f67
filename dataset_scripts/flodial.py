"""The test dialogues of FloDial (Raghu et al., 2021), in which an agent finds a fault by a flowchart."""

import random
from collections.abc import Iterator
from typing import Any

from .errors import DataError
from .github import GitHubCorpus
from .record import Record, excerpt

DIALOGS = "dialogs/test_dialogs.json"


class FloDialSmall(GitHubCorpus):
    URL = "https://github.com/dair-iitd/FloDial/archive/71c782e1d7297d50aff186c77b0921113b6277d0.zip"
    SHA256 = "c850f3cfb3a7fc74c23c0de650ffdce7c2136c7e8f3e1591657f48d21b3ee48b"
    PATTERNS = (DIALOGS, "knowledge-sources/*.json")

    def convert(self, files: dict[str, Record]) -> Iterator[tuple[str, dict[str, Any]]]:
        keys = sorted(files[DIALOGS].fields)
        random.Random(0).shuffle(keys)
        for number, key in enumerate(keys):
            dialog = files[DIALOGS].record(key)
            chart = dialog.required("flowchart", str)
            if (source := f"knowledge-sources/{chart}.json") not in files:
                raise DataError(f"{dialog.path_to('flowchart')} is {excerpt(chart)}, which has no file")
            texts = texts_by_id(files[source])
            turns = list(convert_turns(dialog.records("utterences"), list(texts)))  # The corpus spells it so.
            topic = chart.replace("_", " ")
            knowledge = [{"title": topic, "text": text.strip()} for text in texts.values()]
            yield split_of(number), {"id": f"flodial-{key}", "topic": topic, "knowledge": knowledge, "turns": turns}


def split_of(number: int) -> str:
    """Of every twenty conversations, two are for validation and five for the test."""
    return "validation" if number % 10 == 1 else "test" if number % 20 in (2, 5, 9, 13, 17) else "train"


def texts_by_id(flowchart: Record) -> dict[str, str]:
    nodes = flowchart.record("nodes")
    texts = {f"chart-{key}": nodes.record(key).required("utterance", str) for key in nodes.fields}
    for number, faq in enumerate(flowchart.records("supporting_faqs")):
        texts[f"faq-{number}"] = f"{faq.required('q', str)} {faq.required('a', str)}"
    return texts


def convert_turns(messages: list[Record], ids: list[str]) -> Iterator[dict[str, Any]]:
    grounds = [agent.optional("grounded_doc_id", str) for agent in messages[1::2]]
    for number, (user, agent, ground) in enumerate(zip(messages[::2], messages[1::2], grounds, strict=False)):
        if ground and ground not in ids:
            raise DataError(f"{agent.path_to('grounded_doc_id')} is {excerpt(ground)}, which its flowchart lacks")
        leader = None
        if number and ground:
            is_new = grounds[number - 1 : number + 2].count(ground) == 1
            leader = "system" if ground.startswith("chart") else "user" if is_new else None
        yield {
            "utterance": user.required("utterance", str).strip(),
            "response": agent.required("utterance", str).strip(),
            "gold": [ids.index(ground)] if ground else [],
            "initiative": leader,
        }
