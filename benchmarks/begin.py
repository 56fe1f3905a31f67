"""How well the check on writers agrees with people, on BEGIN (Dziri et al., 2022; CC BY 4.0).

    python benchmarks/begin.py validation.jsonl.gz --thresholds 0.3 0.4 0.5 0.6 0.7
    python benchmarks/begin.py test.jsonl.gz

Each line has "knowledge", "message", "response" and "label". Choose the threshold on the validation split alone.
"""

import argparse
from collections import Counter
from functools import cache

from scipy.stats import binomtest

from chat_mike.writing import Passage, check
from chat_mike.writing.entailment import Entailment
from dataset_scripts import read_json_lines


def share(part: int, whole: int) -> str:
    if not whole:
        return "0 of 0"
    low, high = binomtest(part, whole).proportion_ci(method="wilson")
    return f"{part:,} of {whole:,}, {part / whole:.1%} (95% interval {low:.1%} to {high:.1%})"


def report(heading: str, faults: list[str | None], labels: list[str]) -> None:
    of_good = Counter(fault for fault, label in zip(faults, labels, strict=True) if label == "Fully attributable")
    print(f"\n{heading}")
    print("Passed replies that are attributable:", share(of_good[None], faults.count(None)))
    print("Attributable replies that pass:", share(of_good[None], of_good.total()))
    for fault, count in Counter(filter(None, faults)).most_common():
        print(f"{count:6,} failed, {of_good[fault]:4,} of them attributable: {fault}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[check.MIN_SCORE])
    args = parser.parse_args()
    rows = [row for _, row in read_json_lines(args.file)]
    labels, infer = [row["label"] for row in rows], cache(Entailment())
    scores = [check.score(row["knowledge"], row["response"], infer) for row in rows]
    for threshold in args.thresholds:
        check.MIN_SCORE = threshold
        faults = [check.fault(row["message"], Passage(row["knowledge"]), row["response"], infer) for row in rows]
        report(f"The check, at {threshold}", faults, labels)
        report(f"The score alone, at {threshold}", ["low" if score < threshold else None for score in scores], labels)


if __name__ == "__main__":
    main()
