import argparse
import csv
import json
from collections import Counter

import datasets
import pytest
from scoring_examples import conversation, prediction, turn
from tiny import write_jsonl

from dataset_scripts import DataError
from modeling_mike import InputError
from training_mike.comparison import sheet, tally

KNOWLEDGE = [{"title": "", "text": f"Fact {number}."} for number in range(30)]
TURNS = [turn(f"Question {number}?", response=f"Answer {number}.", gold=[20]) for number in range(4)]
CONVERSATIONS = [conversation(*TURNS, id=id, topic="Café", knowledge=KNOWLEDGE) for id in ("c1", "c2")]


def command(module, *flags):
    parser = argparse.ArgumentParser()
    module.add_arguments(parser)
    module.run(parser.parse_args(map(str, flags)))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


def export(*flags, name="sheet", **ours):
    def predictions(path, **fields):
        return write_jsonl(path, [prediction(n, id=id, **fields) for id in ("c1", "c2") for n in range(4)])

    ours = predictions("ours.jsonl", **{"selected": 1, "response": "Good.", "history": "gold"} | ours)
    theirs = predictions("theirs.jsonl", selected=2, response="Poor.")
    files = ["--test_file", write_jsonl("test.jsonl", CONVERSATIONS), "--sheet", f"{name}.csv", "--key", f"{name}.json"]
    command(sheet, "--predictions", f"ours={ours}", f"theirs={theirs}", *files, *flags)
    with open(f"{name}.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path="rater.csv", encoding="utf-8", preamble="", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        file.write(preamble)
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def filled(rows):
    """As by a rater who finds "Good." more appropriate, equally informative and less engaging."""
    sides = ["AB" if row["reply A"] == "Good." else "BA" for row in rows]
    return [
        row | {"appropriateness": good, "informativeness": "tie", "engagingness": poor}
        for row, (good, poor) in zip(rows, sides, strict=True)
    ]


def tallied(capsys, *paths):
    capsys.readouterr()
    command(tally, *paths, "--key", "sheet.json")
    lines = [line.split("|")[1:-1] for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    return {name.strip(): [cell.strip() for cell in cells] for name, *cells in lines[2:]}


def test_the_sheet_is_blind_shuffled_and_balanced(tmp_path):
    rows = export()
    key = json.loads((tmp_path / "sheet.json").read_text())["items"]
    assert not any(word in json.dumps(rows) for word in ("ours", "theirs", "gold"))
    assert Counter(row["reply A"] for row in rows) == {"Good.": 4, "Poor.": 4}
    turns = [(key[row["item"]]["id"], key[row["item"]]["turn"]) for row in rows]
    assert len(set(turns)) == 8 and turns != sorted(turns)
    assert export(name="again") == rows != export("--seed", 1, name="other")
    assert len(export("--size", 3, name="small")) == 3


def test_a_row_shows_the_past_both_picks_and_ten_candidates():
    rows = export()
    contexts = {row["context"] for row in rows}
    assert "Topic: Café\nUser: Question 0?\nSystem: Answer 0.\nUser: Question 1?" in contexts
    assert not any("Answer 3" in context for context in contexts)
    for row in rows:
        assert {row["reply A"]: row["pick A"], row["reply B"]: row["pick B"]} == {
            "Good.": "Fact 1.",
            "Poor.": "Fact 2.",
        }
        candidates = [line.partition(" ")[2] for line in row["candidates"].splitlines()]
        assert len(set(candidates)) == 10 and {"Fact 1.", "Fact 2.", "Fact 20."} <= set(candidates)


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t\r =1+1"])
def test_no_cell_is_a_formula(formula):
    [row] = export("--size", 1, response=formula)
    assert row["reply A"] == f"'{formula.strip()}"


def test_a_sheet_is_never_overwritten():
    export()
    with pytest.raises(InputError, match=r"sheet\.csv exists"):
        export()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"response": None}, "turn 0 of conversation 'c1' has no"), ({"history": "generated"}, "its own earlier replies")],
)
def test_predictions_that_cannot_be_rated_are_refused(fields, cause):
    with pytest.raises(DataError, match=f"ours.jsonl.*{cause}"):
        export(**fields)


def test_the_tally_undoes_the_blinding_and_counts_agreement(capsys):
    first = filled(export())
    second = [row | {"engagingness": ""} for row in first]
    second[0]["appropriateness"] = second[1]["appropriateness"] = "tie"
    # 6 of 8 pairs agree, against (14² + 2²) / 16² by chance.
    assert tallied(capsys, save(first, "first.csv"), save(second, "second.csv")) == {
        "appropriateness": ["87.5", "12.5", "0.0", "16", "75.0", "-0.14"],
        "informativeness": ["0.0", "100.0", "0.0", "16", "100.0", "undefined"],
        "engagingness": ["0.0", "0.0", "100.0", "8", "", ""],
    }


def test_fleiss_kappa_by_hand():
    votes = [Counter(Win=3), Counter(Win=2, Tie=1), Counter(Lose=3), Counter(Win=1, Tie=1, Lose=1)]
    observed, by_chance = (1 + 1 / 3 + 1 + 0) / 4, (6**2 + 2**2 + 4**2) / 12**2
    assert tally.fleiss_kappa(votes) == pytest.approx((observed, (observed - by_chance) / (1 - by_chance)))


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ";", "encoding": "cp1252"},
        {"delimiter": "\t", "lineterminator": "\n"},
        {"encoding": "utf-8-sig", "quoting": csv.QUOTE_ALL, "preamble": "Please rate these.\n\n"},
    ],
)
def test_a_sheet_as_spreadsheets_save_it_gives_the_same_tally(capsys, options):
    rows = filled(export())
    edited = [{"Notes": "hm"} | {name.title(): f"{cell.upper()} " for name, cell in row.items()} for row in rows]
    assert tallied(capsys, save(edited[::-1], "edited.csv", **options)) == tallied(capsys, save(rows))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda rows: [rows[0], rows[1] | {"engagingness": "both"}], "row 3: engagingness must be A, B, tie or empty"),
        (lambda rows: [rows[0], rows[0]], "row 3: item-.* is already in row 2"),
        (lambda rows: [rows[0] | {"item": ""}], "row 2: the key has no item ''"),
        (lambda rows: filled(export(name="other", response="Fine.")), "row 2: .*is it the key of this sheet"),
        (lambda rows: export(name="blank"), "no answers"),
        (lambda rows: [{"item": rows[0]["item"]}], "no header has the columns"),
    ],
)
def test_a_bad_sheet_is_refused_with_the_place_and_cause(capsys, edit, cause):
    with pytest.raises(DataError, match=f"rater.csv.*{cause}"):
        tallied(capsys, save(edit(filled(export()))))


def test_a_repeated_sheet_and_a_wrong_key_are_refused(capsys, tmp_path):
    path = save(filled(export()))
    with pytest.raises(DataError, match="given 2 times"):
        tallied(capsys, path, f"./{path}")
    (tmp_path / "sheet.json").write_text('{"systems": {}}')
    with pytest.raises(DataError, match="not a key from `mike sheet`: items is missing"):
        tallied(capsys, path)
