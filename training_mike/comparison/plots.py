"""R@1 by turn and by initiative, as PNG images with one panel for each history mode."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from dataset_scripts import Conversation, turns_of
from modeling_mike.english import looks_like_question
from training_mike.comparison.rows import Row, by_history
from training_mike.comparison.tables import RECALL
from training_mike.predictions import NO_HISTORY

# The plot by turn ends at this turn, or at this quantile of all turns: a point needs more than a few of them.
LAST_TURN, LAST_QUANTILE = 10, 0.95
MARKERS = "osD^vP*"
# Without the first, a system named with dollar signs would be typeset as a formula.
STYLE: dict[Any, bool] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


@rc_context(STYLE)
def plot_by_turn(conversations: Sequence[Conversation], rows: Sequence[Row], split: str) -> bytes:
    """Draw a line for each system. Its last point pools all later turns."""
    numbers = np.concatenate([np.arange(1, len(c["turns"]) + 1) for c in conversations])
    last = min(LAST_TURN, int(np.quantile(numbers, LAST_QUANTILE, method="higher")))
    subsets = _scored_subsets(rows, {n: numbers.clip(max=last) == n for n in range(1, last + 1)})
    ticks = [f"{n}{'+' if n == last < numbers.max() else ''}\n({turns.sum()})" for n, turns in subsets.items()]
    systems = list(dict.fromkeys(row.system for row in rows))
    groups = by_history(rows)

    figure = Figure(figsize=(5.5 * len(groups) + 2, 5), layout="constrained")
    panels = figure.subplots(1, len(groups), sharey=True, squeeze=False)[0]
    legend = {}
    for panel, (mode, group) in zip(panels, groups.items(), strict=True):
        for row in group:
            place = systems.index(row.system)
            style = f"C{place % 10}{MARKERS[place % len(MARKERS)]}{'--' if row.history == NO_HISTORY else '-'}"
            [legend[row.system]] = panel.plot(list(subsets), _recalls(row, subsets), style)
        panel.set_xticks(list(subsets), ticks)
        panel.set(title=f"History: {mode}", xlabel="Turn (number scored)")
        panel.grid(axis="y", alpha=0.3)
    panels[0].set(ylabel="R@1 (%)", ylim=(0, None))
    figure.legend(list(legend.values()), list(legend), loc="outside right center", frameon=False)
    return _png(figure, f"R@1 by turn: {split}")


@rc_context(STYLE)
def plot_by_initiative(conversations: Sequence[Conversation], rows: Sequence[Row], split: str) -> bytes:
    """Draw two bars for each system. The labels say who leads or, in data that has none, the question heuristic."""
    turns = turns_of(conversations)
    is_labelled = any(turn["initiative"] and turn["gold"] is not None for turn in turns)
    guesses = ["user" if looks_like_question(turn["utterance"]) else "system" for turn in turns]
    leaders = np.array([turn["initiative"] for turn in turns] if is_labelled else guesses)
    subsets = _scored_subsets(rows, {leader: leaders == leader for leader in ("user", "system")})
    groups = by_history(rows)

    figure = Figure(figsize=(5 * len(groups) + 2, 0.4 * max(map(len, groups.values())) + 2), layout="constrained")
    panels = figure.subplots(1, len(groups), sharex=True, squeeze=False)[0]
    for panel, (mode, group) in zip(panels, groups.items(), strict=True):
        places = np.arange(len(group))
        recalls = np.array([_recalls(row, subsets) for row in group])
        for offset, (leader, led), own in zip((-0.2, 0.2), subsets.items(), recalls.T, strict=False):
            bars = panel.barh(places + offset, own, height=0.4, label=f"{leader} leads ({led.sum()} turns)")
            panel.bar_label(bars, fmt="%.1f", padding=2, fontsize="small")
        panel.set_yticks(places, [row.system for row in group])
        panel.set(title=f"History: {mode}", xlabel="R@1 (%)", ylim=(len(group) - 0.5, -0.5), xmargin=0.1)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return _png(figure, f"R@1 by initiative, from {'labels' if is_labelled else 'the question heuristic'}: {split}")


def _scored_subsets(rows: Sequence[Row], subsets: dict) -> dict:
    """Narrow each mask over turns to those with a gold, and drop the masks that are left empty."""
    is_scored = np.isfinite(rows[0].by_turn(RECALL))
    return {name: turns & is_scored for name, turns in subsets.items() if (turns & is_scored).any()}


def _recalls(row: Row, subsets: dict) -> list[float]:
    return [100 * row.by_turn(RECALL)[turns].mean() for turns in subsets.values()]


def _png(figure: Figure, title: str) -> bytes:
    figure.suptitle(title)
    image = BytesIO()
    figure.savefig(image, format="png", dpi=150)
    return image.getvalue()
