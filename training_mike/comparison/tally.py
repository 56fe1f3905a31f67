"""Tally filled sheets into wins, ties and losses, with the agreement between raters."""

import argparse
import csv
import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from common_mike import printable
from dataset_scripts import DataError
from dataset_scripts.errors import located
from dataset_scripts.json_files import open_bytes, read_json
from dataset_scripts.record import Record
from training_mike.comparison.sheet import CRITERIA
from training_mike.markup import Cells, Table, markdown

OUTCOMES = ("Win", "Tie", "Lose")
MAX_SHEET_BYTES = 100 * 2**20
LAST_HEADER_ROW = 50  # Instructions for the raters may stand above the header.

Ratings = dict[str, dict[str, str]]  # criterion -> item -> "a", "b" or "tie"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheets", nargs="+", type=Path, metavar="SHEET", help="filled CSV files, one for each rater")
    parser.add_argument("--key", type=Path, required=True, help="the key that `mike sheet` wrote with the sheet")


def run(args: argparse.Namespace) -> None:
    histories, shown_as_a = read_key(args.key)
    [(most_given, count)] = Counter(path.resolve() for path in args.sheets).most_common(1)
    if count > 1:
        raise DataError(f"{most_given}: given {count} times; each sheet counts as one rater")
    raters = [read_sheet(path, shown_as_a) for path in args.sheets]

    system, _ = histories
    rows = []
    for criterion in CRITERIA:
        votes: dict[str, Counter[str]] = defaultdict(Counter)  # by item
        for item, answer in (rating for answers in raters for rating in answers[criterion].items()):
            chose_system = (answer == "a") == (shown_as_a[item] == system)
            votes[item]["Tie" if answer == "tie" else "Win" if chose_system else "Lose"] += 1
        rows.append({"Criterion": criterion, **_summarise(list(votes.values()))})
    names = " against ".join(f"{name} (history: {history})" for name, history in histories.items())
    caption = f"{names}, in percent of ratings. Turns: {len(shown_as_a)}. Raters: {len(raters)}."
    print(printable(markdown([Table(caption, ["Criterion", *OUTCOMES, "Ratings", "Agreement", "Kappa"], [rows])])))


def _summarise(votes: Sequence[Counter[str]]) -> Cells:
    totals = sum(votes, Counter[str]())
    cells = {"Ratings": str(totals.total())}
    cells |= {outcome: f"{100 * totals[outcome] / totals.total():.1f}" for outcome in OUTCOMES if totals}
    if shared := [item for item in votes if item.total() > 1]:
        observed, kappa = fleiss_kappa(shared)
        cells |= {"Agreement": f"{100 * observed:.1f}", "Kappa": "undefined" if kappa is None else f"{kappa:z.2f}"}
    return cells


def fleiss_kappa(votes: Sequence[Counter[str]]) -> tuple[float, float | None]:
    """Return the share of pairs of raters who agree, and Fleiss' kappa, which is None if all votes are the same."""
    observed = fmean(sum(n * (n - 1) for n in item.values()) / (item.total() * (item.total() - 1)) for item in votes)
    totals = sum(votes, Counter[str]())
    by_chance = sum((n / totals.total()) ** 2 for n in totals.values())
    return observed, (observed - by_chance) / (1 - by_chance) if len(totals) > 1 else None


def read_key(path: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return each system's history mode, and the system that each item shows as A."""
    refusal = f"{path}: not a key from `mike sheet`"
    key = Record(read_json(path), refusal, separator=": ")
    histories, items = key.required("systems", dict), key.record("items")
    shown_as_a = {item: items.record(item).required("A", str) for item in items.fields}
    if len(histories) != 2 or not set(shown_as_a.values()) <= histories.keys():
        raise DataError(f"{refusal}: it must list two systems, and show one of them as A in each item")
    return histories, shown_as_a


def read_sheet(path: Path, items: Collection[str]) -> Ratings:
    """Read one rater's answers. Rows may be reordered, left blank or deleted, and columns moved or added."""
    with open_bytes(path) as file:
        content = file.read(MAX_SHEET_BYTES + 1)
    if len(content) > MAX_SHEET_BYTES:
        raise DataError(f"{path}: larger than the limit of {MAX_SHEET_BYTES // 2**20} MiB")
    # The cells that count are ASCII, so it does no harm if a spreadsheet saved the others in a local code page.
    lines = io.StringIO(content.decode("utf-8-sig", errors="replace"), newline="").readlines()

    answers: Ratings = {criterion: {} for criterion in CRITERIA}
    row_of_item: dict[str, int] = {}
    for number, cells in _rows(path, lines):
        item = cells.get("item", "")
        given = {criterion: answer for criterion in CRITERIA if (answer := cells.get(criterion))}
        if not item and not given:
            continue
        with located(f"{path}, row {number}"):
            if item not in items:
                raise DataError(f"the key has no item {item!r:.40}; is it the key of this sheet?")
            if row_of_item.setdefault(item, number) != number:
                raise DataError(f"{item} is already in row {row_of_item[item]}; give each rater's sheet its own file")
            for criterion, answer in given.items():
                if answer not in ("a", "b", "tie"):
                    raise DataError(f"{criterion} must be A, B, tie or empty, not {answer!r:.40}")
                answers[criterion][item] = answer
    if not any(answers.values()):
        raise DataError(f"{path}: no answers; raters write A, B or tie under {', '.join(CRITERIA)}")
    return answers


def _rows(path: Path, lines: list[str]) -> Iterator[tuple[int, Cells]]:
    """Yield the rows under the header, numbered as in a spreadsheet, with their cells trimmed and in lower case."""
    number, delimiter, header = _find_header(path, lines)
    try:
        for row in csv.reader(lines[number:], delimiter=delimiter, strict=True):
            number += 1
            if any(row[len(header) :]):
                raise DataError(f"{path}, row {number}: more cells than the header has columns")
            yield number, dict(zip(header, (cell.strip().lower() for cell in row), strict=False))
    except csv.Error as error:
        raise DataError(f"{path}, row {number + 1}: invalid CSV ({error})") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    needed = ("item", *CRITERIA)
    for number, line in enumerate(lines[:LAST_HEADER_ROW], start=1):
        for delimiter in ",;\t":  # A spreadsheet saves with the one that its language uses.
            header = [cell.strip().strip('"').lower() for cell in line.split(delimiter)]
            if all(header.count(column) == 1 for column in needed):
                return number, delimiter, header
    raise DataError(f"{path}: no header has the columns {', '.join(needed)}, once each; save the sheet as CSV UTF-8")
