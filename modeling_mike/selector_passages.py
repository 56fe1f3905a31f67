"""The bundled model's selector: MIKe+, with a user side that reads the conversation together with whole passages."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, logsigmoid

from .batch import NO_KNOWLEDGE, pad
from .configuration_mike import MikeConfig
from .english import last_sentence, stems
from .features_leading import READ_FOR, Move, Moves, Signposts, Ways, read_moves, steering
from .features_passages import (
    PASSAGES_READ,
    READ_WHEN_STEERED,
    Answers,
    Coverage,
    Form,
    Passages,
    ReadPassages,
    Relevance,
    SituatedPools,
    Situation,
    best_of,
    describe,
)
from .features_plus import Context, ToPicks, ToText, map_features
from .reranker import Reading, Reranker, reading_loss
from .selection import IMPOSSIBLE, Dialogue, Loss, Objective, Thresholds
from .selector_mike import ZeroLinear
from .selector_plus import HIDDEN_UNITS, FeatureNetwork, MikePlusSelector, Teacher

RULED_OUT = -20.0  # a logit that never wins, and still leaves such candidates in order
UTTERANCE_GAIN = 3  # for a linear map of the utterance's vector, whose entries are small
LEAST_SHARE = 1e-4
SURELY = 0.95
WORDING_DROPOUT = 0.3
NEAR_MISSES = 3  # passages that the reranker learns to tell from the gold's


class UserSelector(nn.Module):
    """Corrects the reranker on two questions: which sentence is best, and does that one answer?

    Declining has its own network because, as one candidate among many similar ones, it would win or lose by accident.
    Both can also read the utterance's vector, since "the next ones" and "the second one again" want different places.
    """

    class Inputs(NamedTuple):
        relevance: Relevance
        coverage: Coverage
        utterance: ToText
        form: Form
        context: Context
        picks: ToPicks
        situation: Situation
        moves: Moves
        ways: Ways
        answers: Answers

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = nn.ModuleDict({job: FeatureNetwork(self.Inputs) for job in ("ranking", "answering")})
        jobs = self.relations if config.selector_settings["reads_wording"] else ()
        self.wording = nn.ModuleDict({job: ZeroLinear(config.width, HIDDEN_UNITS) for job in jobs})

    def forward(self, pools: Passages, read: ReadPassages, moves: dict[Move, Tensor]) -> Tensor:
        inputs = self.Inputs(
            relevance=read.relevance,
            coverage=read.coverage,
            utterance=pools.to_utterance,
            form=map_features(lambda feature: feature[:, None], read.form),
            context=pools.context,
            picks=pools.to_picks,
            situation=pools.situation,
            moves=read_moves(moves, pools.ways),
            ways=pools.ways,
            answers=pools.answers,
        )

        def corrected(job: str) -> Tensor:
            vectors = dropout(pools.utterance.vectors[:, None], WORDING_DROPOUT, self.training)
            shift = self.wording[job](vectors) if self.wording else 0
            return read.passage_logits + self.relations[job](inputs, shift=shift)

        ranking, answers = corrected("ranking") + read.sentence_log_probs, corrected("answering")
        by_reading = pick_or_decline(pools, read.is_read, ranking, answers, read.relevance.rough.behind_best)
        by_place = steering(moves, pools.ways, pools.to_picks.repeats_last & pools.real)
        rest = (1 - by_place.sum(1, keepdim=True)).clamp(min=LEAST_SHARE)
        return torch.logaddexp(rest.log() + by_reading, by_place.log())


def pick_or_decline(pools: SituatedPools, is_read: Tensor, ranking: Tensor, answers: Tensor, rough: Tensor) -> Tensor:
    """Return the log-probability that each candidate is the best and answers. "No knowledge" gets the rest."""
    is_best = ranking.masked_fill(~is_read, IMPOSSIBLE).log_softmax(1)
    declines = (is_best + logsigmoid(-answers)).logsumexp(1, keepdim=True)
    picks = (is_best + logsigmoid(answers)).where(is_read, RULED_OUT + rough)
    return picks.where(pools.rows != NO_KNOWLEDGE, declines)


class SystemSelector(nn.Module):
    """Leads on from the earlier picks, without the utterance's words. Only the user can have a sentence said again."""

    class Inputs(NamedTuple):
        context: Context
        picks: ToPicks
        situation: Situation
        ways: Ways
        wants_more: Tensor  # of the subject, and not just the next step
        answers: Answers

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = FeatureNetwork(self.Inputs, in_pool=True)

    def forward(self, pools: Passages, read: ReadPassages, moves: dict[Move, Tensor]) -> Tensor:
        inputs = self.Inputs(
            pools.context, pools.to_picks, pools.situation, pools.ways, moves[Move.MORE], pools.answers
        )
        was_said = pools.to_picks.already_used | pools.ways.to.shown
        is_repeated = was_said & ~pools.ways.to.step_after  # After "back", the next step is said again.
        return self.relations(inputs, pools.neighbours) + RULED_OUT * is_repeated


class Student(nn.Module):
    """The gate: does the utterance ask for something in particular, or hand over the lead?"""

    class Inputs(NamedTuple):
        """Of the utterance; [turns] each."""

        form: Form
        is_question: Tensor
        length: Tensor
        best_relevance: Tensor
        best_similarity: Tensor
        best_coverage: Coverage
        last_pick_similarity: Tensor
        previous_reply_similarity: Tensor
        is_first_turn: Tensor
        any_pick_yet: Tensor
        after_decline: Tensor
        has_topic: Tensor
        moves: Moves
        open_ways: Signposts

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = FeatureNetwork(self.Inputs)
        self.head = ZeroLinear(config.width, 1)

    def forward(self, pools: Passages, read: ReadPassages, moves: dict[Move, Tensor]) -> Tensor:
        utterance, section = pools.utterance.vectors, pools.situation.section
        inputs = self.Inputs(
            form=read.form,
            is_question=pools.is_question,
            length=pools.utterance.scaled_lengths,
            best_relevance=read.relevance.passage.best[:, 0],
            best_similarity=pools.to_utterance.similarity.amax(1),
            best_coverage=map_features(lambda feature: feature.amax(1), read.coverage),
            last_pick_similarity=(utterance * pools.last_pick).sum(-1),
            previous_reply_similarity=(utterance * pools.previous_reply.vectors).sum(-1),
            is_first_turn=pools.is_first,
            any_pick_yet=section.any_pick_yet[:, 0],
            after_decline=section.after_decline[:, 0],
            has_topic=pools.context.topic.has_topic[:, 0],
            moves=map_features(lambda feature: feature[:, 0], read_moves(moves, pools.ways)),
            open_ways=map_features(lambda feature: feature[:, 0], pools.ways.open),
        )
        return self.relations(inputs) + UTTERANCE_GAIN * self.head(utterance).squeeze(-1)


class PassageSelector(MikePlusSelector):
    """Trains in two stages: the reranker alone, and then the selectors and the gate over its scores.

    Settings:
        reranker_share: The share of training that the first stage takes. With 0, the reranker stays as it is.
        adapter_rank: Of the reranker's adapters.
        earlier_turns: How many earlier utterances the reranker reads, from 0 to 2.
        utterance_tokens: How many of the utterance's last tokens it reads.
        reads_moves: It also says what a message is for. Only `python -m bundling` has data to teach it that.
        reads_wording: The user selector also reads the utterance's vector. This needs thousands of turns.
        answer_threshold, decline_threshold: See `Thresholds`.
    """

    parts = UserSelector, SystemSelector, Student, Teacher
    titles_in_sentences = True  # "It lasts two years" is found only through its title
    default_settings = {
        "reranker_share": 0.2,
        "adapter_rank": 16,
        "earlier_turns": 2,
        "utterance_tokens": 48,
        "reads_moves": False,
        "reads_wording": False,
        "answer_threshold": 0.67,
        "decline_threshold": 0.6,
    }

    adjustable_settings = "reranker_share", "answer_threshold", "decline_threshold"

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.reranker = Reranker(config)

    @property
    def warm_up(self) -> float:  # type: ignore[override]
        return self.config.selector_settings["reranker_share"]

    @property
    def thresholds(self) -> Thresholds:
        settings = self.config.selector_settings
        return Thresholds(settings["answer_threshold"], settings["decline_threshold"])

    def prepare(self) -> None:
        self.reranker.scores([])

    def downloads(self) -> list[str]:
        return [self.config.reranker]

    def declining_parts(self) -> list[nn.Module]:
        return [part for name, part in self.named_modules() if name.endswith(".answering")]

    def read(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple:
        pools = Passages(dialogue, picks, turns)
        moves = dict(zip(Move, self.moves([said[0] for said in pools.said]).to(pools.rough).T[..., None], strict=True))
        steers = torch.stack([moves[move] for move in Move if move not in READ_FOR]).sum(0) > SURELY
        chosen = pools.shortlist(READ_WHEN_STEERED).where(steers, pools.shortlist(PASSAGES_READ))
        scores = self.reranker.scores(pools.readings(chosen, self.config.selector_settings["earlier_turns"]))
        return pools, describe(pools, chosen, pools.rough.new_tensor(list(chain(*scores)))), moves

    def moves(self, utterances: list[str]) -> Tensor:
        """Return the probability of each `Move` as [utterances, moves], or zeros if the reranker cannot read them."""
        if not self.reranker.move_head:
            return torch.zeros(len(utterances), len(Move))
        return torch.tensor(self.reranker.scores(list(map(Reading, utterances)))).softmax(1)

    def move(self, utterance: str) -> Move | None:
        return list(Move)[int(self.moves([utterance]).argmax())] if self.reranker.move_head else None

    def looks_user_led(self, dialogue: Dialogue) -> Tensor:
        """Ending on "What next?" hands over the lead. A question on one word, or a statement, may go either way."""
        batch = dialogue.batch
        named = torch.tensor([len(stems(last_sentence(utterance))) for utterance in batch.written.utterances])
        return (batch.questions * (named.to(batch.gold) > 1)).int() - (named.to(batch.gold) == 0).int()

    @contextmanager
    def stage(self, encoder: nn.Module, progress: float) -> Iterator[None]:
        self.reranker.is_learning = progress < self.warm_up
        try:
            yield
        finally:
            self.reranker.is_learning = False

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        if progress >= self.warm_up:
            return super().objective(dialogue, picks, progress)
        return Objective({"reading": self.reading_loss(dialogue, picks)})

    def reading_loss(self, dialogue: Dialogue, picks: Tensor) -> Loss:
        """Have the reranker tell a gold's passage from some near misses."""
        batch = dialogue.batch
        pools, labelled = Passages(dialogue, picks, batch.turns), batch.acceptable.any(1, keepdim=True)
        holds_gold = pools.over_passage(batch.acceptable.float(), "amax").bool()
        noise = -torch.empty_like(pools.promise).exponential_().log() if self.training else 0  # Gumbel's
        chosen = best_of(pools.promise + noise, pools.is_opener & holds_gold, 1)
        chosen |= best_of(pools.promise + noise, pools.is_opener & ~holds_gold & labelled, NEAR_MISSES)
        readings = pools.readings(chosen, self.config.selector_settings["earlier_turns"])
        if not readings:
            return Loss(self.reranker.passage_head.bias.sum() * 0, "answerable_turns")
        acceptable, (turns, openers) = batch.acceptable.tolist(), chosen.nonzero().T
        places = zip(turns.tolist(), openers.tolist(), strict=True)
        is_gold = pad(
            [[acceptable[turn][place] for place in pools.members[turn][opener]] for turn, opener in places], 0
        )
        logits = self.reranker(self.reranker.chunks(list(map(self.reranker.encode, readings))))
        losses = reading_loss(logits, turns, is_gold.to(chosen), batch.acceptable[:, 0])
        return Loss(losses[labelled[:, 0]].sum(), "answerable_turns")
