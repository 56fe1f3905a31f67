"""The bundled model's selector: MIKe+, with a user side that reads the conversation together with whole passages."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from .batch import NO_KNOWLEDGE
from .configuration_mike import MikeConfig
from .english import last_sentence, stems
from .features_passages import (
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
from .reranker import Reranker
from .selection import IMPOSSIBLE, Dialogue, Loss, Objective, Thresholds
from .selector_mike import ZeroLinear
from .selector_plus import FeatureNetwork, MikePlusSelector, Teacher

RULED_OUT = -20.0  # a logit that never wins, and still leaves such candidates in order
UTTERANCE_GAIN = 3  # for a linear map of the utterance's vector, whose entries are small
NEAR_MISSES = 3  # passages that the reranker learns to tell from the gold's


class UserSelector(nn.Module):
    """Corrects the reranker on two questions: which sentence is best, and does that one answer?

    Declining has its own network because, as one candidate among many similar ones, it would win or lose by accident.
    """

    class Inputs(NamedTuple):
        relevance: Relevance
        coverage: Coverage
        utterance: ToText
        form: Form
        context: Context
        picks: ToPicks
        situation: Situation

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = nn.ModuleDict({job: FeatureNetwork(self.Inputs) for job in ("ranking", "answering")})

    def forward(self, pools: Passages, read: ReadPassages) -> Tensor:
        inputs = self.Inputs(
            relevance=read.relevance,
            coverage=read.coverage,
            utterance=pools.to_utterance,
            form=map_features(lambda feature: feature[:, None], read.form),
            context=pools.context,
            picks=pools.to_picks,
            situation=pools.situation,
        )
        ranking = read.passage_logits + read.sentence_log_probs + self.relations["ranking"](inputs)
        answers = read.passage_logits + self.relations["answering"](inputs)
        return pick_or_decline(pools, read.is_read, ranking, answers, read.relevance.rough.behind_best)


def pick_or_decline(pools: SituatedPools, is_read: Tensor, ranking: Tensor, answers: Tensor, rough: Tensor) -> Tensor:
    """Log-probabilities that each candidate is the best and answers; for "no knowledge", that the best does not."""
    is_best = ranking.masked_fill(~is_read, IMPOSSIBLE).log_softmax(1)
    declines = (is_best + logsigmoid(-answers)).logsumexp(1, keepdim=True)
    picks = (is_best + logsigmoid(answers)).where(is_read, RULED_OUT + rough)
    return picks.where(pools.rows != NO_KNOWLEDGE, declines)


class SystemSelector(nn.Module):
    """Leads on from the earlier picks, without the utterance. Only the user can have a sentence said again."""

    class Inputs(NamedTuple):
        context: Context
        picks: ToPicks
        situation: Situation

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = FeatureNetwork(self.Inputs, in_pool=True)

    def forward(self, pools: SituatedPools, *_: object) -> Tensor:
        inputs = self.Inputs(context=pools.context, picks=pools.to_picks, situation=pools.situation)
        return self.relations(inputs, pools.neighbours) + RULED_OUT * pools.to_picks.already_used


class Student(nn.Module):
    """The gate: does the utterance ask for something in particular?"""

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

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = FeatureNetwork(self.Inputs)
        self.head = ZeroLinear(config.width, 1)

    def forward(self, pools: Passages, read: ReadPassages) -> Tensor:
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
        )
        return self.relations(inputs) + UTTERANCE_GAIN * self.head(utterance).squeeze(-1)


class PassageSelector(MikePlusSelector):
    """Trains in two stages: the reranker alone, and then the selectors and the gate over its scores.

    Settings:
        reranker_share: The share of training that the first stage takes. With 0, the reranker stays as it is.
        adapter_rank: Of the reranker's adapters.
        earlier_turns: How many earlier utterances the reranker reads, from 0 to 2.
        answer_threshold, decline_threshold: See `Thresholds`.
    """

    parts = UserSelector, SystemSelector, Student, Teacher
    titles_in_sentences = True  # "It lasts two years" is found only through its title
    default_settings = {
        "reranker_share": 0.2,
        "adapter_rank": 16,
        "earlier_turns": 2,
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
        return [self.user.relations["answering"]] if isinstance(self.user, UserSelector) else []

    def read(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple:
        pools = Passages(dialogue, picks, turns)
        chosen = pools.shortlist()
        scores = self.reranker.scores(pools.readings(chosen, self.config.selector_settings["earlier_turns"]))
        return pools, describe(pools, chosen, pools.rough.new_tensor(list(chain(*scores))))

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
        """A softmax over the sentences of a gold's passage and of some near misses, and a 0 for "none of these"."""
        batch = dialogue.batch
        pools, labelled = Passages(dialogue, picks, batch.turns), batch.acceptable.any(1, keepdim=True)
        holds_gold = pools.over_passage(batch.acceptable.float(), "amax").bool()
        noise = -torch.empty_like(pools.promise).exponential_().log() if self.training else 0  # Gumbel's
        chosen = best_of(pools.promise + noise, pools.is_opener & holds_gold, 1)
        chosen |= best_of(pools.promise + noise, pools.is_opener & ~holds_gold & labelled, NEAR_MISSES)
        logits = self.reranker(pools.readings(chosen, self.config.selector_settings["earlier_turns"]))
        passages, sentences = pools.spread(chosen, torch.cat([pools.rough.new_zeros(0), *logits]))
        scores = (passages + pools.within_passage(sentences)).masked_fill(~chosen.gather(1, pools.openers), IMPOSSIBLE)
        log_probs = dialogue.log_softmax(scores.where(pools.real, 0), batch.turns)
        likelihood = log_probs.masked_fill(~batch.acceptable, IMPOSSIBLE).logsumexp(1, keepdim=True)
        return Loss(-likelihood[labelled].sum(), "answerable_turns")
