"""How well the check on writers agrees with people, on BEGIN (Dziri et al., 2022; CC BY 4.0).

    python benchmarks/begin.py validation.jsonl.gz --overlaps 0.5 0.6 0.7 --entailments 0.02 0.1 0.3 0.5
    python benchmarks/begin.py test.jsonl.gz

Each line has "knowledge", "message", "response" and "label". Choose thresholds on the validation split alone.
"""

import argparse
import json
from collections import Counter
from itertools import product
from pathlib import Path

from scipy.stats import binomtest

from chat_mike.writing import Passage
from chat_mike.writing.check import Check
from chat_mike.writing.entailment import DEFAULT_MODEL, Entailment, Judgement
from dataset_scripts import read_json_lines

ATTRIBUTABLE = "Fully attributable"


class RememberingJudge:
    """Keeps each judgement, in `file` too if there is one, so that another threshold costs nothing."""

    def __init__(self, model: str, file: Path | None) -> None:
        self.model = model
        self.judge = Entailment(model)
        self.file = file
        records = map(json.loads, file.read_text().splitlines()) if file and file.exists() else ()
        self.known = {tuple(record["of"]): Judgement(**record["judgement"]) for record in records}

    def __call__(self, premise: str, claim: str) -> Judgement:
        key = (self.model, premise, claim)
        if key not in self.known:
            self.known[key] = self.judge(premise, claim)
            if self.file:
                with self.file.open("a") as file:
                    print(json.dumps({"of": key, "judgement": self.known[key]._asdict()}), file=file)
        return self.known[key]


def share(part: int, whole: int) -> str:
    if not whole:
        return "0 of 0"
    low, high = binomtest(part, whole).proportion_ci(method="wilson")
    return f"{part:,} of {whole:,}, {part / whole:.1%} (95% interval {low:.1%} to {high:.1%})"


def report(check: Check, rows: list[dict[str, str]]) -> None:
    faults = [check.fault(row["message"], Passage(row["knowledge"]), row["response"]) for row in rows]
    of_attributable = Counter(fault for fault, row in zip(faults, rows, strict=True) if row["label"] == ATTRIBUTABLE)
    print(
        f"\nOverlap of at least {check.min_overlap} and entailment of {check.min_entailment}, on {len(rows):,} replies"
    )
    print("Passed replies that are attributable:", share(of_attributable[None], faults.count(None)))
    print("Attributable replies that pass:", share(of_attributable[None], of_attributable.total()))
    for fault, count in Counter(filter(None, faults)).most_common():
        print(f"{count:6,} failed, {of_attributable[fault]:4,} of them attributable: {fault}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--overlaps", type=float, nargs="+", default=[Check.min_overlap])
    parser.add_argument("--entailments", type=float, nargs="+", default=[Check.min_entailment])
    parser.add_argument("--entailment_model", default=DEFAULT_MODEL)
    parser.add_argument("--cache", type=Path, help="a file in which to keep the entailment model's judgements")
    args = parser.parse_args()
    rows = [row for _, row in read_json_lines(args.file)]
    judge = RememberingJudge(args.entailment_model, args.cache)
    for thresholds in product(args.overlaps, args.entailments):
        report(Check(judge, *thresholds), rows)


if __name__ == "__main__":
    main()
