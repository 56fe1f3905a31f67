import inspect
import json
from pathlib import Path
from types import SimpleNamespace

import nltk
import numpy as np
import pytest
from scoring_examples import conversation, prediction, turn

from dataset_scripts import DataError
from modeling_mike.english import looks_like_question
from training_mike.metrics import (
    Bleu4,
    InitiativeF1,
    Meteor,
    RecallAt1,
    Rouge,
    UnigramF1,
    meteor,
    score_predictions,
    score_turns,
    scoring,
)
from training_mike.metrics.words import split_words

METRIC_CASES = Path(__file__).parents[2] / "shared/data/formats/metric_cases.json"


@pytest.mark.skipif(not METRIC_CASES.exists(), reason="needs the cases scored by the paper's authors' scorer")
@pytest.mark.parametrize("metric", [Bleu4, Rouge, UnigramF1])
def test_metrics_match_the_published_scorer(metric):
    cases = json.loads(METRIC_CASES.read_text(encoding="utf-8"))
    scores = metric().compute(
        predictions=[case["prediction"] for case in cases],
        references=[case["references"] for case in cases],
        use_aggregator=False,
    )
    assert scores
    for name, values in scores.items():
        assert values == pytest.approx([case[name] for case in cases], abs=1e-4)


def test_text_is_normalised_as_bert_does():
    assert split_words("It's  CAFÉ-time,\tsnowboarders!") == (
        ("it", "'", "s", "cafe", "-", "time", ",", "snowboarders", "!")
    )


def rouge_l(precision, recall):
    return precision * recall * (precision**2 + recall**2) / (precision**3 + recall**3)


# Each habit of the authors' scorer: a reply, its references, and BLEU-4, ROUGE-1, -2, -L and F1 worked out by hand.
SCORER_HABITS = {
    "case, accents and spaces": ("It's  CAFÉ time .", ["it's cafe time."], [1, 1, 1, 1, 1]),
    "whole words, not pieces": ("snowboarders", ["snowboard"], [0, 0, 0, 0, 0]),
    "ROUGE counts sets": (
        "The tea is green tea.",
        ["the tea is green today"],
        [(4 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25, 8 / 10, 6 / 9, rouge_l(4 / 6, 4 / 5), 6 / 8],
    ),
    "F1 counts repeats": ("no no no no", ["no no yes"], [0, 2 / 3, 2 / 3, rouge_l(2 / 4, 2 / 3), 4 / 7]),
    "only F1 drops articles and punctuation": ("A cat, an owl!", ["The cat, the owl."], [0, 6 / 11, 2 / 10, 3 / 6, 1]),
    "a short reply": (
        "green tea is hot",
        ["green tea is hot and very sweet today"],
        [np.exp(1 - 8 / 4), 8 / 12, 6 / 10, rouge_l(1, 4 / 8), 8 / 12],
    ),
    "BLEU is unsmoothed": ("we like green coffee", ["we like green tea"], [0, 6 / 8, 4 / 6, 3 / 4, 6 / 8]),
    "BLEU reads all references at once": (
        "we like green tea now",
        ["we like green tea", "like green tea now too much"],
        [1, 8 / 9, 6 / 7, rouge_l(4 / 5, 1), 8 / 9],
    ),
    "each other score takes its own best": ("x y z", ["z y x", "x y q"], [0, 1, 2 / 4, 2 / 3, 1]),
}


@pytest.mark.parametrize("habit", SCORER_HABITS)
def test_the_published_scorers_habits_by_hand(habit):
    reply, references, expected = SCORER_HABITS[habit]
    scores = [metric().compute(predictions=[reply], references=[references]) for metric in (Bleu4, Rouge, UnigramF1)]
    assert [value for own in scores for value in own.values()] == pytest.approx(expected, abs=1e-6)


def test_metrics_in_use_at_once_share_no_file(tmp_path):
    first, second = RecallAt1(cache_dir=tmp_path), RecallAt1(cache_dir=tmp_path)
    first.add(prediction=1, reference=[1])
    second.add(prediction=1, reference=[2])
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert (first.compute(), second.compute()) == ({"recall_at_1": 1}, {"recall_at_1": 0})


def test_meteor_counts_synonyms():
    try:
        metric = Meteor()
    except LookupError as error:
        pytest.skip(str(error))
    # Three matches in one chunk, so only the fragmentation penalty remains.
    assert metric.compute(predictions=["a red car"], references=[["a red auto"]]) == pytest.approx(
        {"meteor": 1 - 0.5 / 3**3}
    )
    scores = score_predictions([conversation(turn(response="a red auto"))], [prediction(response="a red car")])
    assert scores["meteor"] == pytest.approx(100 * (1 - 0.5 / 3**3))
    assert scores["nltk_version"] == nltk.__version__


def test_without_wordnet_meteor_gives_the_fix_and_no_score(monkeypatch, tmp_path):
    def not_installed():
        raise LookupError

    monkeypatch.setattr(nltk, "corpus", SimpleNamespace(wordnet=SimpleNamespace(ensure_loaded=not_installed)))
    monkeypatch.setattr(meteor, "DEBIAN_WORDNET", tmp_path)
    for module in (meteor, scoring):
        monkeypatch.setattr(module, "load_wordnet", inspect.unwrap(meteor.load_wordnet))  # without its cache
    with pytest.raises(LookupError, match="needs WordNet"):
        Meteor()
    scores = score_predictions([conversation(turn(response="Tea."))], [prediction(response="Tea.")])
    assert "nltk.downloader wordnet" in scores["meteor_unavailable"]
    assert not {"meteor", "nltk_version"} & scores.keys()
    assert scores["f1"] == 100


@pytest.mark.parametrize(
    ("fields", "selected", "recall"),
    [
        pytest.param({"gold": [0]}, 0, 100, id="the gold"),
        pytest.param({"gold": [0]}, 1, 0, id="another sentence"),
        pytest.param({"gold": [0, 2]}, 2, 100, id="the second gold"),
        pytest.param({"gold": [0]}, 3, 100, id="a twin"),
        pytest.param({"gold": [0], "candidates": [1, 3]}, 3, 100, id="a twin of a gold outside the pool"),
        pytest.param({"gold": [0]}, 4, 0, id="the same text under another title"),
        pytest.param({"gold": []}, None, 100, id="rightly no knowledge"),
        pytest.param({"gold": []}, 0, 0, id="needless knowledge"),
        pytest.param({"gold": [0]}, None, 0, id="wrongly no knowledge"),
        pytest.param({"gold": [2], "candidates": [0]}, 2, 0, id="a gold outside the pool"),
        pytest.param({"gold": [2], "candidates": []}, None, 0, id="an empty pool"),
    ],
)
def test_recall(fields, selected, recall):
    assert score_predictions([conversation(turn(**fields))], [prediction(0, selected)])["recall_at_1"] == recall


def test_unlabelled_turns_are_not_scored_whatever_the_order_of_predictions():
    conversations = [conversation(turn(gold=[0]), turn(), turn(gold=[1]))]
    predictions = [prediction(2, 0), prediction(1, 0), prediction(0, 0)]
    expected = {"recall_at_1": 50, "first_turn_recall_at_1": 100, "turns_scored": 2, "golds_outside_pool": 0}
    assert score_predictions(iter(conversations), predictions) == expected
    np.testing.assert_array_equal(score_turns(conversations, predictions)["recall_at_1"], [1, np.nan, 0])


def test_nothing_to_score_gives_no_keys():
    assert score_predictions([conversation(turn())], [prediction(0, 0, p_user=0.3)]) == {}


def test_predictions_must_cover_the_conversations():
    with pytest.raises(DataError, match="no prediction for turn 1 of conversation 'c1'"):
        score_predictions([conversation(turn(), turn())], [prediction(0)])


@pytest.mark.parametrize(("reply", "score"), [("Black tea is much stronger.", 100), ("", 0)])
def test_a_reply_is_scored_against_its_best_reference(reply, score):
    conversations = [conversation(turn(response="I prefer coffee.", references=["Black tea is much stronger."]))]
    scores = score_predictions(conversations, [prediction(response=reply)])
    assert [scores[name] for name in ("bleu4", "rouge1", "rouge2", "rougeL", "f1")] == pytest.approx([score] * 5)
    assert scores["replies_scored"] == 1


def test_grounding_counts_content_words_of_replies_with_a_pick():
    predictions = [
        prediction(0, 2, response="Well, it's the coffee beans of Brazil and Peru!"),
        prediction(1, None, response="Nothing was picked."),
        prediction(2, 2, response="Oh, yes."),
    ]
    assert score_predictions([conversation(turn(), turn(), turn())], predictions) == {"grounding": 75}


def test_picked_sentence_f1_needs_no_replies_and_counts_no_pick_as_silence():
    conversations = [conversation(turn(response="Beans grow in Peru."), turn(response="Hello."))]
    assert score_predictions(conversations, [prediction(0, 2), prediction(1, None)]) == {"picked_sentence_f1": 37.5}


def test_initiative_beside_the_heuristic():
    labelled = [("Why", "user"), ("Tell me more", "user"), ("Nice.", "system"), ("I see.", "system"), ("Hm?", None)]
    conversations = [conversation(*(turn(utterance, initiative=label) for utterance, label in labelled))]
    predictions = [prediction(index, p_user=p_user) for index, p_user in enumerate([0.9, 0.5, 0.7, 0.1, 0.9])]
    scores = score_predictions(conversations, predictions)
    assert {name: value for name, value in scores.items() if name.endswith("f1")} == pytest.approx(
        {"initiative_macro_f1": 50, "heuristic_initiative_macro_f1": 100 * (2 / 3 + 4 / 5) / 2}
    )
    assert "initiative_macro_f1" not in score_predictions(conversations, [prediction(index) for index in range(5)])


def test_macro_f1_leaves_out_a_class_that_never_occurs():
    assert InitiativeF1().compute(predictions=[0.9], references=["user"]) == {"initiative_macro_f1": 1}


@pytest.mark.parametrize(
    ("utterance", "expected"),
    [("What's that", True), ("Really? Wow.", True), ("However, I know why.", False), ("", False)],
)
def test_question_heuristic(utterance, expected):
    assert looks_like_question(utterance) is expected


def test_ranks_kinds_and_the_gates_curve_by_hand():
    turns = [
        turn(gold=[1], kind="direct", initiative="user"),
        turn(gold=[3], kind="direct", initiative="system"),  # 0 is its twin
        turn(gold=[], kind="social", initiative="system"),
        turn(gold=[2], candidates=[0, 1]),
    ]
    rankings = [[1, 0], [2, 0], [0, 1, 2, 3, 4, None], [0, 1, None]]
    predictions = [
        prediction(number, ranking[0], ranking=ranking, p_user=p_user)
        for number, (ranking, p_user) in enumerate(zip(rankings, [0.3, 0.3, 0.1, 0.9], strict=True))
    ]
    scores = score_predictions([conversation(*turns)], predictions)
    assert (scores["recall_at_5"], scores["mrr"]) == pytest.approx((50, 100 * (1 + 1 / 2 + 1 / 6) / 4))
    assert (scores["initiative_auc"], scores["initiative_turns_scored"], scores["golds_outside_pool"]) == (75, 3, 1)
    by_kind = {kind: (own["recall_at_1"], own["turns_scored"]) for kind, own in scores["by_kind"].items()}
    assert by_kind == {"direct": (50, 2), "social": (0, 1)}
