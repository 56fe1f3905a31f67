"""The selector that reads: MIKe+, with a user side that reads the question together with each shortlisted sentence."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from .batch import NO_KNOWLEDGE
from .configuration_mike import MikeConfig
from .layers import ZeroLinear
from .mike_plus import MikePlusSelector, RelationNetwork, Teacher
from .questions import names_nothing
from .readers import Extractor, Reranker, load_reader
from .reading_groups import Asking, Read, Situation
from .readings import Readings
from .relation_groups import Context, ToPicks, ToText, map_relations
from .selection import IMPOSSIBLE, Dialogue, Thresholds
from .wording import Wording

RULED_OUT = -20.0  # a logit that never wins, and still leaves such candidates in order
UTTERANCE_GAIN = 3  # for a linear map of the utterance's vector, whose entries are small


class UserSelector(nn.Module):
    """Asks two things of what it has read: which candidate is best, and does that one answer?

    Declining has its own network because, as one candidate among many similar ones, it would win or lose by accident.
    """

    class Inputs(NamedTuple):
        read: Read
        wording: Wording
        utterance: ToText
        asking: Asking
        context: Context
        picks: ToPicks
        situation: Situation

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = nn.ModuleDict({job: RelationNetwork(self.Inputs) for job in ("ranking", "answering")})
        self.is_answerable = ZeroLinear(config.width, 1)

    def forward(self, pool: Readings) -> Tensor:
        inputs = self.Inputs(
            read=pool.read,
            wording=pool.wording,
            utterance=pool.to_utterance,
            asking=map_relations(lambda relation: relation[:, None], pool.asking),
            context=pool.context,
            picks=pool.to_picks,
            situation=pool.situation,
        )
        is_best = self.relations["ranking"](inputs).masked_fill(~pool.shortlisted, IMPOSSIBLE).log_softmax(1)
        answers = self.relations["answering"](inputs) + self.is_answerable(pool.utterance.vectors)
        declines = (is_best + logsigmoid(-answers)).logsumexp(1, keepdim=True)
        picks = (is_best + logsigmoid(answers)).where(pool.shortlisted, RULED_OUT + pool.read.rough.behind_best)
        return picks.where(pool.rows != NO_KNOWLEDGE, declines)


class SystemSelector(nn.Module):
    """Leads on from the earlier picks, without the utterance. Only the user can have a sentence said again."""

    class Inputs(NamedTuple):
        context: Context
        picks: ToPicks
        situation: Situation

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = RelationNetwork(self.Inputs, in_pool=True)

    def forward(self, pool: Readings) -> Tensor:
        inputs = self.Inputs(context=pool.context, picks=pool.to_picks, situation=pool.situation)
        return self.relations(inputs, pool.neighbours) + RULED_OUT * pool.to_picks.already_used


class Student(nn.Module):
    """The gate: does the utterance ask for something in particular?"""

    class Inputs(NamedTuple):
        """Of the utterance; [turns] each."""

        asking: Asking
        is_question: Tensor
        length: Tensor
        best_relevance: Tensor
        best_span_margin: Tensor
        best_similarity: Tensor
        best_wording: Wording
        last_pick_similarity: Tensor
        previous_reply_similarity: Tensor
        is_first_turn: Tensor
        any_pick_yet: Tensor
        after_decline: Tensor
        has_topic: Tensor

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = RelationNetwork(self.Inputs)
        self.head = ZeroLinear(config.width, 1)

    def forward(self, pool: Readings) -> Tensor:
        utterance, in_hand = pool.utterance.vectors, pool.situation.in_hand
        inputs = self.Inputs(
            asking=pool.asking,
            is_question=pool.is_question,
            length=pool.utterance.scaled_lengths,
            best_relevance=pool.read.plain.best[:, 0],
            best_span_margin=pool.read.span_margin.best[:, 0],
            best_similarity=pool.to_utterance.similarity.amax(1),
            best_wording=map_relations(lambda relation: relation.amax(1), pool.wording),
            last_pick_similarity=(utterance * pool.last_pick).sum(-1),
            previous_reply_similarity=(utterance * pool.previous_reply.vectors).sum(-1),
            is_first_turn=pool.is_first,
            any_pick_yet=in_hand.any_pick_yet[:, 0],
            after_decline=in_hand.after_decline[:, 0],
            has_topic=pool.context.topic.has_topic[:, 0],
        )
        return self.relations(inputs) + UTTERANCE_GAIN * self.head(utterance).squeeze(-1)


class ReadingSelector(MikePlusSelector):
    parts = UserSelector, SystemSelector, Student, Teacher
    titles_in_sentences = True  # "It lasts two years" is found only through its title

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.load_reader = load_reader  # `use_int8` replaces it

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(answer=0.5, decline=0.9)

    def prepare(self) -> None:
        self.readers(next(self.parameters()).device)

    def downloads(self) -> list[str]:
        return [self.config.reranker, self.config.extractor]

    def declining_parts(self) -> list[nn.Module]:
        user = self.user
        return [user.relations["answering"], user.is_answerable] if isinstance(user, UserSelector) else []

    def readers(self, device: torch.device) -> tuple[Reranker, Extractor]:
        """Downloaded and loaded on first use."""
        reranker = self.load_reader(Reranker, self.config.reranker, device)
        return reranker, self.load_reader(Extractor, self.config.extractor, device)

    def read(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple:
        return (Readings(dialogue, picks, turns, *self.readers(turns.device)),)

    def looks_user_led(self, dialogue: Dialogue) -> Tensor:
        """A question such as "What next?" hands over the lead, and a bare "banned items" may well keep it."""
        hands_over = torch.tensor(list(map(names_nothing, dialogue.batch.written.utterances)))
        return dialogue.batch.questions.int().masked_fill(hands_over.to(dialogue.batch.questions), -1)
