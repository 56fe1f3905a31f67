"""Why a turn picked its sentence, as HTML. Every text from a document or a visitor goes through `escape`."""

from html import escape
from typing import Literal

from modeling_mike.pipeline_mike import Candidate

from ..replies import Reply
from ..retrieval.index import Index

CONTEXT = 2  # sentences shown on each side of the pick
BARS = 3
PLACEHOLDER = '<p class="hint">The sentence behind each reply will appear here, with the reasons for picking it.</p>'


def explain(reply: Reply, number: int, index: Index) -> str:
    p_user, candidates = reply["p_user"], reply["candidates"]
    parts = [
        f"<h3>Source of reply {number + 1}</h3>",
        _passage(index.locate(reply["knowledge"]) if reply["knowledge"] else None, index),
    ]
    if p_user is None:
        parts.append(_bars("Top candidates", "score", candidates))
    else:
        parts += [
            _initiative(p_user),
            _bars("If you lead: from your message", "user_score", candidates),
            _bars("If MIKe leads: from its earlier picks", "system_score", candidates),
        ]
    return "".join(parts)


def _passage(pick: int | None, index: Index) -> str:
    if pick is None:
        return '<div class="passage">This reply used no knowledge.</div>'
    document, sentence = range(index.section(pick)[0], index.section(pick)[-1] + 1), index.pieces[pick]
    rows = range(max(document.start, pick - CONTEXT), min(document.stop, pick + CONTEXT + 1))
    texts = {row: escape(index.pieces[row]["text"]) for row in rows} | {
        pick: f"<mark>{escape(sentence['text'])}</mark>"
    }
    body = "… " * (rows.start > document.start) + " ".join(texts.values()) + " …" * (rows.stop < document.stop)
    heading = f"<b>{escape(sentence['title'])}</b><span>{escape(sentence['source'])}</span>"
    return f'<div class="passage"><header>{heading}</header>{body}</div>'


def _initiative(p_user: float) -> str:
    return (
        f"<h3>{'You' if p_user >= 0.5 else 'MIKe'} took the initiative</h3>"
        f'<div class="initiative"><span>You {p_user:.0%}</span>'
        f'<div class="track"><div style="width: {p_user:.1%}"></div></div><span>MIKe {1 - p_user:.0%}</span></div>'
    )


def _bars(heading: str, key: Literal["score", "user_score", "system_score"], candidates: list[Candidate]) -> str:
    if not candidates or candidates[0][key] is None:  # An ablation removed this selector.
        return ""
    rows = []
    for candidate in sorted(candidates, key=lambda candidate: -(candidate[key] or 0))[:BARS]:
        text = escape(candidate["knowledge"]["text"]) if candidate["knowledge"] else "No knowledge"
        rows.append(
            f'<li class="{"picked" * (candidate is candidates[0])}" style="--share: {candidate[key]:.1%}">'
            f'<span title="{text}">{text}</span><b>{candidate[key]:.0%}</b></li>'
        )
    return f'<h3>{heading}</h3><ol class="bars {key}">{"".join(rows)}</ol>'
