"""What the comparison's tables say, whatever their markup."""

from collections.abc import Sequence

import numpy as np

from dataset_scripts import Conversation
from modeling_mike.hub import METRIC_NAMES
from training_mike.comparison.rows import Row, by_history, reference_for
from training_mike.comparison.statistics import SIGNIFICANCE_LEVEL, Estimate, TopicBootstrap, paired_p_value
from training_mike.markup import Cells, Table
from training_mike.metrics.catalogue import REPLY_METRICS
from training_mike.metrics.initiative import heuristic_confusion

RECALL = "recall_at_1"
SELECTION_COLUMNS = ("R@1", "Seed SD", "Difference", "p", "Initiative F1")
REPLY_COLUMNS = tuple(METRIC_NAMES[metric] for metric in REPLY_METRICS)


def build_tables(conversations: Sequence[Conversation], rows: Sequence[Row], reference: str) -> list[Table]:
    """Build a table of selection and one of replies, without the rows and columns that would be empty."""
    bootstrap = TopicBootstrap(conversations)
    groups = [
        [_cells(row, mode, reference_for(row, group, reference), bootstrap) for row in group]
        for mode, group in by_history(rows).items()
    ]
    method = (
        f"Means over seeds, in percent, with 95% intervals from resampling {bootstrap.topic_count} "
        f"{'topics' if any(c['topic'] for c in conversations) else 'conversations'}. "
        f"↑ and ↓: above or below {reference} under the same history mode, "
        f"by a paired t-test over turns at p < {SIGNIFICANCE_LEVEL}."
    )
    selection = f"Knowledge selection. {method} Difference and p are those of R@1."
    if (heuristic := heuristic_confusion(conversations)[:, None]).any():  # as one seed
        selection += f" The question heuristic's initiative F1 is {_show(bootstrap.macro_f1(heuristic))}."
    tables = []
    for caption, columns in {selection: SELECTION_COLUMNS, f"Replies. {method}": REPLY_COLUMNS}.items():
        if used := [column for column in columns if any(column in cells for group in groups for cells in group)]:
            filled = ([cells for cells in group if cells.keys() & used] for group in groups)
            tables.append(Table(caption, ["System", "History", "Seeds", *used], list(filter(None, filled))))
    return tables


def _cells(row: Row, mode: str, against: Row | None, bootstrap: TopicBootstrap) -> Cells:
    history = mode if row.history == mode else f"{mode} (reads none)"
    cells = {"System": row.system, "History": history, "Seeds": str(row.seeds)}
    for metric in row.scores.keys() & {RECALL, *REPLY_METRICS}:
        cells[METRIC_NAMES[metric]] = _show(bootstrap.mean(row.by_turn(metric)))
        if against and metric in against.scores:
            differences = row.by_turn(metric) - against.by_turn(metric)
            if (p_value := paired_p_value(differences)) < SIGNIFICANCE_LEVEL:
                cells[METRIC_NAMES[metric]] += " ↑" if np.nanmean(differences) > 0 else " ↓"
            if metric == RECALL:
                cells["Difference"] = _show(bootstrap.mean(differences), sign="+")
                cells["p"] = "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
    if RECALL in row.scores and row.seeds > 1:
        cells["Seed SD"] = f"{100 * np.nanmean(row.scores[RECALL], axis=0).std(ddof=1):.1f}"
    if row.judges_initiative:
        cells["Initiative F1"] = _show(bootstrap.macro_f1(row.confusion))
    return cells


def _show(estimate: Estimate, sign: str = "") -> str:
    value, *interval = (f"{100 * number:{sign}z.1f}" for number in (estimate.value, *(estimate.interval or ())))
    return f"{value} [{', '.join(interval)}]" if interval else value
