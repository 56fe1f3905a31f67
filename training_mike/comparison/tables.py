"""What the comparison's tables say, whatever their markup."""

from collections.abc import Callable, Sequence

import numpy as np

from dataset_scripts import Conversation
from modeling_mike.hub import METRIC_NAMES
from training_mike.comparison.rows import Row, by_history, reference_for
from training_mike.comparison.statistics import SIGNIFICANCE_LEVEL, Estimate, TopicBootstrap, paired_p_value
from training_mike.markup import Cells, Table
from training_mike.metrics.initiative import heuristic_confusion

RECALL = "recall_at_1"
REPLY_COLUMNS = {metric: METRIC_NAMES[metric] for metric in ("bleu4", "meteor", "rouge1", "rouge2", "rougeL", "f1")}


def build_tables(conversations: Sequence[Conversation], rows: Sequence[Row], reference: str) -> list[Table]:
    """Build a table of selection and one of replies, without the rows and columns that would be empty."""
    bootstrap = TopicBootstrap(conversations)

    def score(metric: str, row: Row, against: Row | None) -> str:
        text = _show(bootstrap.mean(row.by_turn(metric)))
        if against and metric in against.scores:
            differences = row.by_turn(metric) - against.by_turn(metric)
            if paired_p_value(differences) < SIGNIFICANCE_LEVEL:
                return f"{text} {'↑' if np.nanmean(differences) > 0 else '↓'}"
        return text

    def selection(row: Row, against: Row | None) -> Cells:
        cells = {}
        if RECALL in row.scores:
            cells["R@1"] = score(RECALL, row, against)
            if row.seeds > 1:
                cells["Seed SD"] = f"{100 * np.nanmean(row.scores[RECALL], axis=0).std(ddof=1):.1f}"
            if against:
                differences = row.by_turn(RECALL) - against.by_turn(RECALL)
                p_value = paired_p_value(differences)
                cells["Difference"] = _show(bootstrap.mean(differences), sign="+")
                cells["p"] = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
        if row.judges_initiative:
            cells["Initiative F1"] = _show(bootstrap.macro_f1(row.confusion))
        return cells

    def replies(row: Row, against: Row | None) -> Cells:
        return {title: score(metric, row, against) for metric, title in REPLY_COLUMNS.items() if metric in row.scores}

    def table(caption: str, columns: list[str], fill: Callable[[Row, Row | None], Cells]) -> Table:
        groups = []
        for mode, group in by_history(rows).items():
            filled = [(row, fill(row, reference_for(row, group, reference))) for row in group]
            if lines := [_describe(row, mode) | cells for row, cells in filled if cells]:
                groups.append(lines)
        used = {column for lines in groups for cells in lines for column in cells}
        return Table(caption, [column for column in ["System", "History", "Seeds", *columns] if column in used], groups)

    method = (
        f"Means over seeds, in percent, with 95% intervals from resampling {bootstrap.topic_count} "
        f"{'topics' if any(c['topic'] for c in conversations) else 'conversations'}. "
        f"↑ and ↓: above or below {reference} under the same history mode, "
        f"by a paired t-test over turns at p < {SIGNIFICANCE_LEVEL}."
    )
    tables = [
        table(
            f"Knowledge selection. {method} Difference and p are those of R@1.{_heuristic(conversations, bootstrap)}",
            ["R@1", "Seed SD", "Difference", "p", "Initiative F1"],
            selection,
        ),
        table(f"Replies. {method}", list(REPLY_COLUMNS.values()), replies),
    ]
    return [table for table in tables if table.groups]


def _describe(row: Row, mode: str) -> Cells:
    history = mode if row.history == mode else f"{mode} (reads none)"
    return {"System": row.system, "History": history, "Seeds": str(row.seeds)}


def _show(estimate: Estimate, sign: str = "") -> str:
    value, *interval = (f"{100 * number:{sign}z.1f}" for number in (estimate.value, *(estimate.interval or ())))
    return f"{value} [{', '.join(interval)}]" if interval else value


def _heuristic(conversations: Sequence[Conversation], bootstrap: TopicBootstrap) -> str:
    confusion = heuristic_confusion(conversations)[:, None]  # as one seed
    if not confusion.any():
        return ""
    return f" The question heuristic's initiative F1 is {_show(bootstrap.macro_f1(confusion))}."
