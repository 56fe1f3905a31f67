import numpy as np
import pytest
from scoring_examples import KNOWLEDGE, conversation, prediction, turn
from tiny import write_jsonl
from transformers import AutoTokenizer, BertForSequenceClassification

from dataset_scripts import DataError
from training_mike.comparison.inputs import read_comparable
from training_mike.comparison.paper import paper_tables
from training_mike.comparison.rows import score_rows
from training_mike.comparison.statistics import TopicBootstrap, paired_p_value
from training_mike.comparison.tables import build_tables
from training_mike.comparison.untrained import predict_untrained
from training_mike.markup import Table, latex, markdown

stats = pytest.importorskip("scipy.stats")

CONVERSATIONS = [conversation(turn(gold=[0], response="Green tea."), id=str(number)) for number in range(20)]


def right_on(count, history, **fields):
    return [prediction(0, 0 if n < count else 1, id=str(n), history=history, **fields) for n in range(20)]


def cells_of(runs, conversations=CONVERSATIONS, table=0):
    groups = build_tables(conversations, score_rows(conversations, runs), "mike")[table].groups
    return {(cells["System"], cells["History"]): cells for group in groups for cells in group}


def test_intervals_resample_topics_and_else_conversations():
    def estimate(*topics):
        conversations = [conversation(turn(), topic=topic) for topic in topics for _ in range(200)]
        return TopicBootstrap(conversations).mean(np.repeat([0.0, 1.0], 200))

    assert estimate("Tea", "Coffee") == (0.5, (0, 1))
    assert estimate("Tea", "Tea") == (0.5, None)
    assert estimate("", "").interval == pytest.approx(stats.norm.interval(0.95, 0.5, 0.5 / 20), abs=0.005)


def test_unscored_turns_count_for_nothing():
    bootstrap = TopicBootstrap([conversation(turn(), turn())] * 3)
    assert bootstrap.mean(np.array([1, np.nan, np.nan, 1, np.nan, np.nan])) == (1, (1, 1))


def test_the_t_test_is_paired():
    ours, theirs = np.random.default_rng(0).random((2, 30))
    assert paired_p_value(np.append(ours - theirs, np.nan)) == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)
    assert (paired_p_value(np.zeros(5)), paired_p_value(np.ones(5))) == (1, 0)


def test_seeds_are_averaged():
    row = cells_of([("mike", right_on(8, "gold")), ("mike", right_on(12, "gold"))])["mike", "gold"]
    assert (row["Seeds"], row["R@1"][:6], row["Seed SD"]) == ("2", "50.0 [", "14.1")


def test_marks_compare_only_rows_of_one_history_mode():
    cells = cells_of(
        [
            ("mike", right_on(18, "gold")),
            ("mike", right_on(2, "predicted")),
            ("close", right_on(17, "gold")),
            ("rival", right_on(10, "gold")),
            ("rival", right_on(10, "predicted")),
            ("rival", right_on(10, "generated")),
            ("first", right_on(10, "none")),
            ("mike", right_on(20, None)),
            ("rival", right_on(0, None)),
        ]
    )
    marks = {row: cells[row]["R@1"].partition("]")[2].strip() for row in cells if "p" in cells[row]}
    assert marks == {
        ("close", "gold"): "",
        ("rival", "gold"): "↓",
        ("rival", "predicted"): "↑",
        ("first", "gold (reads none)"): "↓",
        ("first", "predicted (reads none)"): "↑",
    }
    assert not any(set(cells[row]["R@1"]) & set("↑↓") for row in cells.keys() - marks.keys())
    assert cells["rival", "gold"]["Difference"].startswith("-40.0 [-6")


def test_only_systems_that_reply_enter_the_table_of_replies():
    replies = {"mike": "Green tea.", "rival": "Black tea.", "silent": None}
    cells = cells_of([(name, right_on(5, "gold", response=reply)) for name, reply in replies.items()], table=1)
    assert {name: row["F1"] for (name, _), row in cells.items()} == {
        "mike": "100.0 [100.0, 100.0]",
        "rival": "50.0 [50.0, 50.0] ↓",
    }


def test_initiative_f1_is_the_mean_of_each_seeds():
    conversations = [conversation(turn(initiative="user"), turn(initiative="system"))]
    seeds = [[prediction(0, p_user=0.9), prediction(1, p_user=p_user)] for p_user in (0.1, 0.9)]
    assert cells_of([("mike", seed) for seed in seeds], conversations)["mike", "unstated"]["Initiative F1"] == "66.7"


def test_the_papers_tables_have_a_row_a_system_with_the_best_in_bold():
    counts = {"seen": {"mike": 9, "rival": 5}, "unseen": {"mike": 3, "rival": 4}}
    runs = {split: [(name, right_on(count, "gold")) for name, count in own.items()] for split, own in counts.items()}
    rows = {split: score_rows(CONVERSATIONS, own) for split, own in runs.items()}
    [table] = paper_tables(dict.fromkeys(rows, CONVERSATIONS), rows)
    assert table.columns == ["System", "R@1 (seen)", "R@1 (unseen)"]
    assert "| mike   | **45.00**  | 15.00        |" in markdown([table])
    assert r"rival & 25.00 & \textbf{20.00}" in latex([table])


def test_the_papers_table_of_initiative_has_each_sides_f1():
    conversations = [conversation(*(turn("Why?", initiative=side) for side in ("user", "user", "system")))]
    predictions = [prediction(number, p_user=p_user) for number, p_user in enumerate([0.9, 0.9, 0.1])]
    [table] = paper_tables({"test": conversations}, {"test": score_rows(conversations, [("mike", predictions)])})
    assert table.columns == ["System", "Macro-F1", "User F1", "System F1"]
    assert table.lines(table.groups[0]) == [["mike", *["100.00"] * 3], ["question heuristic", "40.00", "80.00", "0.00"]]


def test_a_file_that_replies_to_some_turns_only_is_refused(tmp_path):
    predictions = right_on(5, "gold", response="Tea.")
    predictions[3]["response"] = None
    with pytest.raises(DataError, match="turn 0 of conversation '3' has no \"response\""):
        read_comparable(write_jsonl(tmp_path / "some.jsonl", predictions), CONVERSATIONS)


def test_names_stay_text_in_both_markups():
    tables = [Table("95% sure", ["System"], [[{"System": r"no_isle|<b>[a](b)\input{c}"}]])]
    assert r"| no_isle\|\<b>[a\](b)\\input{c} |" in markdown(tables)
    assert r"no\_isle\textbar{}$<$b$>$[a](b)\textbackslash{}input\{c\} \\" in latex(tables, "")
    assert r"\caption{95\% sure -{}-seed}" in latex(tables, "--seed")


def picks(system, *turns, model=""):
    return [row["selected"] for row in predict_untrained(system, [conversation(*turns, topic="Coffee")], model)]


def test_first_takes_the_pools_first_or_else_no_knowledge():
    assert picks("first", turn(), turn(candidates=[2, 1]), turn(candidates=[])) == [0, 2, None]


def test_first_unused_goes_through_the_topics_passage_by_golds_or_by_its_own_picks():
    walk = [conversation(turn(gold=[1], candidates=[2, 0, 1]), turn(gold=[3]), turn(), topic="tea")]
    by_mode = (predict_untrained("first_unused", walk, history=mode) for mode in ("gold", "predicted"))
    assert [[row["selected"] for row in rows] for rows in by_mode] == [[0, 0, 0], [0, 1, 0]]


def test_bm25_reads_the_topic_once_and_breaks_ties_whatever_the_order():
    pytest.importorskip("rank_bm25")
    assert picks("bm25", turn(""), turn("Is it oxidised?", candidates=[2, 1])) == [2, 1]
    assert len(set(picks("bm25", turn(), turn(candidates=[0, 1, 2]), turn(candidates=[2, 0, 1]))[1:])) == 1


def test_cosine_finds_a_quoted_sentence(encoder):
    pytest.importorskip("sentence_transformers")
    quotations = turn("Beans grow in Brazil."), turn("Tea Black leaves are oxidised.")
    assert picks("cosine", *quotations, model=encoder) == [2, 1]


@pytest.mark.parametrize("bias", [5.0, -5.0])
def test_rerank_orders_a_shortlist_and_declines_below_zero(encoder, tmp_path, monkeypatch, bias):
    pytest.importorskip("sentence_transformers")
    reranker, tokenizer = (
        BertForSequenceClassification.from_pretrained(encoder, num_labels=1),
        AutoTokenizer.from_pretrained(encoder),
    )
    reranker.classifier.bias.data.fill_(bias)
    reranker.classifier.weight.data *= 10
    for part in (reranker, tokenizer):
        part.save_pretrained(tmp_path)
    monkeypatch.setattr("training_mike.comparison.untrained.SHORTLIST", 3)
    asked = [conversation(turn("Is tea dried?"))]
    [retrieved], [reranked] = (predict_untrained(name, asked, encoder, str(tmp_path)) for name in ("cosine", "rerank"))

    def logit(index):
        return reranker(
            **tokenizer("Is tea dried?", "{title} {text}".format(**KNOWLEDGE[index]), return_tensors="pt")
        ).logits.item()

    ranking = reranked["ranking"]
    assert ranking.pop(3 if bias > 0 else 0) is None
    assert (set(ranking[:3]), ranking[3:]) == (set(retrieved["ranking"][:3]), retrieved["ranking"][3:])
    logits = list(map(logit, ranking[:3]))
    assert logits == sorted(logits, reverse=True)
