"""The comparison in the shape of the paper's tables: a row for each system, with the test splits side by side."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from dataset_scripts import Conversation
from modeling_mike.hub import METRIC_NAMES
from training_mike.comparison.rows import Row, by_history
from training_mike.markup import Bold, Cells, Table, as_csv
from training_mike.metrics.initiative import f1_by_side, heuristic_confusion, macro_f1

COLUMNS = ("bleu4", "meteor", "rouge1", "rouge2", "rougeL", "recall_at_1")
HEURISTIC = "question heuristic"

Figures = dict[str, dict[str, float]]  # by system, then by column


def paper_tables(tests: Mapping[str, Sequence[Conversation]], rows: Mapping[str, Sequence[Row]]) -> list[Table]:
    """Build the paper's Tables 1, 2 and 4 (results) and 6 (the gate's F1). Both arguments are keyed by split."""
    results: dict[str, Figures] = defaultdict(lambda: defaultdict(dict))  # by history mode
    initiative: dict[str, Figures] = defaultdict(lambda: defaultdict(dict))
    for split in rows:
        suffix = f" ({split})" if len(rows) > 1 else ""
        for mode, group in by_history(rows[split]).items():
            for row in group:
                for metric in (metric for metric in COLUMNS if metric in row.scores):
                    results[mode][row.system][METRIC_NAMES[metric] + suffix] = np.nanmean(row.by_turn(metric))
            gates = {row.system: row.confusion for row in group if row.judges_initiative}
            if gates:
                gates[HEURISTIC] = heuristic_confusion(tests[split])[:, None]  # as one seed
            for system, confusion in gates.items():
                totals = confusion.sum(axis=0)
                system_f1, user_f1 = f1_by_side(totals).mean(axis=0)
                scores = {"Macro-F1": macro_f1(totals).mean(), "User F1": user_f1, "System F1": system_f1}
                initiative[mode][system] |= {name + suffix: score for name, score in scores.items()}
    return [
        _table(f"{subject}, history: {mode}. Means over seeds, in percent; the best in bold.", mode, figures)
        for subject, by_mode in (("Results", results), ("Who leads", initiative))
        for mode, figures in by_mode.items()
    ]


def paper_sheet(tables: Sequence[Table]) -> bytes:
    """Join the tables as CSV, with a line for each system and history mode."""
    merged: dict[tuple[str, str], Cells] = defaultdict(dict)
    for cells in (cells for table in tables for cells in table.groups[0]):
        merged[cells["System"], cells["History"]] |= cells
    columns = list(dict.fromkeys(["System", "History", *(column for table in tables for column in table.columns)]))
    return as_csv([columns, *([cells.get(column, "") for column in columns] for cells in merged.values())])


def _table(caption: str, mode: str, figures: Figures) -> Table:
    rows: dict[str, Cells] = {system: {"System": system, "History": mode} for system in figures}
    columns = list(dict.fromkeys(name for own in sorted(figures.values(), key=len, reverse=True) for name in own))
    for column in columns:
        shown = {system: f"{100 * own[column]:.2f}" for system, own in figures.items() if column in own}
        for system, text in shown.items():
            rows[system][column] = Bold(text) if text == max(shown.values(), key=float) else text
    return Table(caption, ["System", *columns], [list(rows.values())])
