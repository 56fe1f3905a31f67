import json
import shutil
from collections import Counter
from statistics import fmean

import pytest
import tiny
import torch
from transformers import set_seed

from bundling import walks
from bundling.lessons import Lesson, attempts, grades, lessons, worth_learning
from bundling.lookalikes import lookalikes
from bundling.manuals import SPLITS, mallard_as_html
from bundling.mixture import CONTRASTS, HERE, TIDY, TYPED
from bundling.reading import Learner, Scout, collate, load_reranker, save_reranker, train_reranker
from bundling.stored import Store
from bundling.wordings import MOVES, Speaker, wordings
from chat_mike import Assistant
from chat_mike.checking.labelling import Labeller
from modeling_mike import KnowledgeGroundedChatPipeline
from modeling_mike.features_leading import Move
from modeling_mike.features_passages import Passages
from modeling_mike.reranker import Reading


def turns_of(file):
    return [turn for line in file.read_text("utf-8").splitlines() for turn in json.loads(line)["turns"]]


def with_moves(conversations):
    titled = [each for each in conversations if all(isinstance(one, dict) for one in each["knowledge"])]
    return [each | {"turns": [turn | {"move": "asks"} for turn in each["turns"]]} for each in titled]


def test_every_file_of_questions_has_its_documents_in_just_one_split():
    names = [
        *(name for split in SPLITS.values() for name in split),
        *(each.name for each in (HERE / "written").iterdir()),
    ]
    assert sorted(names) == sorted({file.stem for folder in (TYPED, TIDY, CONTRASTS) for file in folder.iterdir()})


def test_the_real_manuals_have_thousands_of_turns_of_every_kind():
    kinds = Counter(turn["kind"] for name in SPLITS["train"] for turn in turns_of(TYPED / f"{name}.jsonl"))
    assert kinds.total() > 4000
    assert min(kinds[kind] for kind in ("typo", "correction", "two_questions", "near_miss", "more", "problem")) > 30


def test_the_benchmarks_wordings_are_kept_from_training():
    trained = {text for part in ("reranker", "selectors") for texts in wordings(part).values() for text in texts}
    assert wordings("test").keys() == MOVES.keys()
    assert all(texts and trained.isdisjoint(texts) for texts in wordings("test").values())


def test_a_generated_walk_is_labelled_with_each_step_and_then_with_none(encoder):
    model, processor = tiny.build(encoder, selector_type="passages", generator_type="none")
    chat = KnowledgeGroundedChatPipeline(model=model, processor=processor)
    assistant = Assistant(tiny.ROOT / "tests" / "cases" / "leading" / "printer.md", chat)
    found = walks.procedures(assistant.index)
    assert {task: len(steps) for task, steps in found.items()} == {
        "Setting up": 4,
        "Factory reset": 2,
        "Connecting to the network": 4,
    }
    for task, steps in found.items():
        script = walks.walk(assistant.index, task, steps, walks.subjects(assistant.index), Speaker(task, "reranker"))
        *turns, (last, gold) = walks.labelled(script, Labeller(assistant.interpreter))
        assert (gold, last.signposts["step_shown"]) == ([], steps[-1][:1])
        assert all(gold == question.signposts["step_after"] for question, gold in turns if question.move == "next")


def test_the_reranker_learns_from_the_readings_that_the_selector_makes(encoder, conversations, tmp_path):
    model, processor = tiny.build(encoder, selector_type="passages", generator_type="none")
    Store(tmp_path).fill("reranker", "all", with_moves(conversations))
    stored = list(Store(tmp_path).read("reranker"))
    batch = processor(stored)
    pools = Passages(model.encode(batch, None)[0], batch.gold.clamp(min=0), batch.turns)
    taught = [reading for lesson in lessons(stored) for reading in lesson.readings]
    assert taught
    assert sorted(taught) == sorted(pools.readings(pools.is_opener, 2))


@pytest.fixture
def store(conversations, tmp_path):
    made = Store(tmp_path)
    for part in ("reranker", "validation"):
        made.fill(part, "all", with_moves(conversations))
    return made


def new_reranker(encoder):
    settings = {"selector_type": "passages", "generator_type": "none", "selector_settings": {"reads_moves": True}}
    set_seed(0)
    return tiny.build(encoder, **settings)[0].selector.reranker


BRIEFLY = {"num_train_epochs": 5, "warmup_steps": 0, "save_steps": 2, "use_cpu": True}


def test_the_reranker_learns_its_lessons_and_is_saved(encoder, store, tmp_path):
    reranker, saved = new_reranker(encoder), new_reranker(encoder)

    def loss(of):
        return Learner(of)(**collate(of, list(lessons(store.read("reranker")))))["loss"].item()

    before = loss(reranker)
    train_reranker(reranker, store, tmp_path / "reranker", **BRIEFLY)
    load_reranker(saved, tmp_path / "reranker")
    assert loss(saved) == pytest.approx(loss(reranker))
    assert loss(saved) < before


def test_a_resumed_reranker_ends_as_one_that_was_not_interrupted(encoder, store, tmp_path):
    whole, resumed = new_reranker(encoder), new_reranker(encoder)
    settings = BRIEFLY | {"per_device_train_batch_size": 3, "num_train_epochs": 2, "save_total_limit": None}
    train_reranker(whole, store, tmp_path / "whole", **settings)
    assert (tmp_path / "whole" / "checkpoint-4").exists()
    shutil.copytree(tmp_path / "whole" / "checkpoint-2", tmp_path / "resumed" / "checkpoint-2")
    train_reranker(resumed, store, tmp_path / "resumed", **settings)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())


def test_the_scout_reads_as_the_reranker_did_when_it_was_last_saved(encoder):
    reranker, reading = new_reranker(encoder), Reading("Tea?", title="Tea", sentences=("Boil it.",))
    scout = Scout(reranker, [])
    [[before, _]] = scout.copy.scores([reading])
    reranker.passage_head.bias.data += 3
    assert scout.copy.scores([reading])[0][0] == before
    scout.on_save()
    assert scout.copy.scores([reading])[0][0] == pytest.approx(before + 3)


class Scripted:
    """A reranker that is sure of the move "asks", and finds each passage's logit in its title."""

    def scores(self, readings):
        asks = [20.0 * (move == Move.ASKS) for move in Move]
        return [[float(each.title), 0.0] if each.sentences else asks for each in readings]


def lesson(*logits, declines=False):
    readings = [Reading("Tea?", title=str(logit), sentences=("Boil it.",)) for logit in logits]
    is_gold = [[not (n or declines)] for n in range(len(logits))]
    return Lesson("Tea?", Move.ASKS, readings, is_gold, [1] * len(logits))


def test_a_missed_lesson_is_always_learned_with_its_gold_and_the_passages_that_tempt():
    missed = [lesson(-9, 5, -9, 4), lesson(-9, 5, declines=True), lesson(9, -9)._replace(move=Move.STARTS)]
    kept = list(worth_learning(Scripted(), missed))
    assert [[reading.title for reading in each.readings] for each in kept] == [["-9", "5", "4"], ["5"], ["9"]]
    assert [each.is_gold for each in kept] == [[[True], [False], [False]], [[False]], [[True]]]
    assert [each.weight for each in kept] == [1, 1, 1]


@pytest.mark.parametrize("known", [lesson(9, -9), lesson(-9, -8, declines=True), lesson()])
def test_known_lessons_are_thinned_and_keep_their_total_weight(known):
    kept = list(worth_learning(Scripted(), 1000 * [known]))
    assert len(kept) < 200
    assert sum(each.weight for each in kept) == pytest.approx(1000, rel=0.2)
    assert fmean(len(each.readings) for each in kept) == pytest.approx(0 if known.declines else 1, abs=0.02)


def test_passages_that_tempt_a_little_take_turns_and_keep_their_total_weight():
    kept = list(worth_learning(Scripted(), 1000 * [lesson(2, 3, 1, 0.5, 0)]))
    weights = Counter()
    for each in kept:
        weights.update(
            {reading.title: weight for reading, weight in zip(each.readings, each.reading_weights, strict=True)}
        )
    assert weights == pytest.approx(dict.fromkeys(["2", "3", "1", "0.5", "0"], 1000), rel=0.1)
    assert sum(len(each.readings) for each in kept) < 3000


def test_a_passage_that_stands_for_two_costs_as_much_as_both(encoder):
    reranker = new_reranker(encoder)
    both, one = lesson(1, 2, 2), lesson(1, 2)._replace(reading_weights=[1, 2])
    of_both, of_one = (Learner(reranker)(**collate(reranker, [each]))["loss"].item() for each in (both, one))
    assert of_one == pytest.approx(of_both, abs=0.01)


@pytest.mark.parametrize("declines", [False, True])
def test_the_scout_doubts_a_lesson_as_much_as_the_loss_does(encoder, declines):
    reranker, taught = new_reranker(encoder), lesson(1, 2, 3, declines=declines)
    [attempt] = attempts(reranker, [taught])
    loss = Learner(reranker)(**collate(reranker, [taught]))["loss"]
    assert (-loss).exp().item() == pytest.approx(attempt.of_move * attempt.of_gold, rel=0.02)


def test_a_turn_is_graded_right_if_its_gold_or_none_comes_first():
    right, wrong = [lesson(2, 1), lesson(-1, declines=True)], [lesson(1, 2), lesson(-1), lesson(1, declines=True)]
    graded = grades(Scripted(), [*right, *wrong, *3 * [lesson()._replace(move=Move.STARTS)]])
    assert graded == {"passages_right": 40, "moves_right": 62.5}


@pytest.mark.parametrize("readings", [[], [Reading("Tea?", title="Tea", sentences=("Boil it.", "Pour it."))]])
def test_a_saved_reranker_keeps_the_scores_that_it_gave(encoder, tmp_path, readings):
    first, second = (
        tiny.build(encoder, selector_type="passages", generator_type="none")[0].selector.reranker for _ in range(2)
    )
    first.scores(readings)
    save_reranker(first, tmp_path)
    load_reranker(second, tmp_path)
    assert second.loaded.scores == first.loaded.scores
    assert len(second.loaded.scores) == len(readings)


def test_gnome_help_becomes_html_without_its_credits():
    page = '<page xmlns="http://projectmallard.org/1.0/"><info><name>Ann</name></info><title>Print</title>'
    page += "<steps><item><p>Press <gui>OK</gui>.</p></item></steps></page>"
    html = b"<html><h1>Print</h1><ol><li><p>Press <span>OK</span>.</p></li></ol></html>"
    assert mallard_as_html(page.encode()).replace(b' xmlns="http://projectmallard.org/1.0/"', b"") == html


def test_lookalikes_are_repeatable_and_a_pronoun_keeps_its_subject():
    conversations = list(lookalikes(0))
    assert conversations == list(lookalikes(0))
    kinds = Counter(turn["kind"] for each in conversations for turn in each["turns"])
    assert kinds.keys() == {"plain", "pronoun", "elliptical", "again", "near_miss"}
    for each in conversations:
        for before, turn in zip(each["turns"], each["turns"][1:], strict=False):
            if turn["kind"] == "pronoun" and before["gold"]:
                assert len({each["knowledge"][row]["title"] for row in before["gold"] + turn["gold"]}) == 1
