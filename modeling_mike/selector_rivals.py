"""The six selectors that MIKe's paper compares it with, oldest first, after the layers and losses that they share."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import initialization

from .batch import ABSENT, ConversationBatch, pad
from .configuration_mike import MikeConfig
from .selection import Dialogue, Loss, Objective, Scores, Selector, gold_loss
from .selector_mike import IdentityLinear, Match, read_spans

LABEL_SMOOTHING = 0.1  # as in SKT's code
LEAST_SPREAD = 1e-5  # rewards that lie closer together differ only by rounding


def projection(config: MikeConfig, vectors: int, bias: bool = False) -> nn.Linear:
    """Map several joined vectors to one. Under `identity_init` it starts by passing on the first."""
    return (IdentityLinear if config.identity_init else nn.Linear)(vectors * config.width, config.width, bias)


def rank(config: MikeConfig, dialogue: Dialogue, queries: Tensor, turns: Tensor) -> Tensor:
    """Return [turns, candidates] log-probabilities from the dot product of each query with its turn's candidates."""
    scores = torch.einsum("tw,tcw->tc", queries, dialogue.candidates(turns))
    return dialogue.log_softmax(config.score_scale * scores, turns)


class Head(nn.Module):
    """A head ranks with a learned map on each side, and a query joined from several vectors."""

    def __init__(self, config: MikeConfig, vectors: int) -> None:
        super().__init__()
        self.match = Match(config, vectors * config.width)
        self.scale = config.score_scale

    def forward(self, dialogue: Dialogue, turns: Tensor, *query: Tensor) -> Tensor:
        return dialogue.log_softmax(self.scale * self.match(torch.cat(query, -1), dialogue.candidates(turns)), turns)


class AveragingGRU(nn.GRU):
    """This GRU starts as a running average of its input's first columns.

    The backward direction, if there is one, averages the next columns.
    """

    def reset_parameters(self) -> None:
        for name, parameter in self.named_parameters():
            start = torch.zeros_like(parameter)
            if name.startswith("weight_ih"):
                _reset, _update, new = start.chunk(3)
                new.diagonal(self.hidden_size if name.endswith("reverse") else 0).fill_(1)
            initialization.copy_(parameter, start)  # leaves weights alone that came from a checkpoint


def gru(config: MikeConfig, input_width: int, width: int, bidirectional: bool = False) -> nn.GRU:
    kind = AveragingGRU if config.identity_init else nn.GRU
    return kind(input_width, width, batch_first=True, bidirectional=bidirectional)


def read(reader: nn.GRU, sequence: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    return read_spans(lambda rows: nn.functional.pad(reader(rows)[0], (0, 0, 1, 0)), sequence, starts, ends)


def answered(batch: ConversationBatch) -> Tensor:
    """Mark the turns that have a reply."""
    return torch.tensor([bool(target) for target in batch.targets], device=batch.gold.device)


def draw(dialogue: Dialogue, log_probs: Tensor, turns: Tensor, training: bool) -> Tensor:
    """Choose a place in each pool: at random in training, and otherwise the most probable."""
    return nn.functional.gumbel_softmax(log_probs.detach()).argmax(-1) if training else dialogue.best(log_probs, turns)


def divergence(log_q: Tensor, log_p: Tensor) -> Tensor:
    """Sum KL(q ‖ p) over the turns."""
    return nn.functional.kl_div(log_p, log_q, reduction="sum", log_target=True)


def weighted(weight: float, loss: Loss) -> Loss:
    return Loss(weight * loss.total, loss.per)


def bag_of_words_loss(log_probs: Tensor, batch: ConversationBatch) -> Loss:
    """Average −log P(word) over each reply, given [turns, the encoder's vocabulary] log-probabilities.

    The sum covers just the turns that "reply_turns" counts, which leaves out those that `min_grounding` drops.
    """
    own_words = slice(1 + batch.query_prefix_length, -1)  # without [CLS], the encoder's prefix and [SEP]
    words = pad([reply[own_words] for reply in batch.replies], device=log_probs.device)
    real = words != ABSENT
    totals = (log_probs.gather(1, words.clamp(min=0)) * real).sum(1)
    return Loss(-(totals / real.sum(1).clamp(min=1))[answered(batch)].sum(), "reply_turns")


def smoothed_gold_loss(log_probs: Tensor, batch: ConversationBatch) -> Loss:
    """Return the cross-entropy with a target that spreads `LABEL_SMOOTHING` over the real candidates."""
    real = batch.candidates != ABSENT
    targets = (1 - LABEL_SMOOTHING) * batch.is_gold + LABEL_SMOOTHING * real / real.sum(1, keepdim=True)
    return Loss(-(targets * log_probs)[batch.is_gold.any(1)].sum(), "gold_turns")


def standardised(rewards: Tensor) -> Tensor:
    """Give the rewards zero mean, unit spread and no gradient. Those that are all alike become zero."""
    rewards = rewards.detach()
    if len(rewards) < 2 or rewards.std() < LEAST_SPREAD:
        return rewards.new_zeros(len(rewards))
    return (rewards - rewards.mean()) / rewards.std()


def reinforce(log_probs: Tensor, places: Tensor, rewards: Tensor) -> Loss:
    return Loss(-(standardised(rewards) * log_probs.gather(1, places[:, None])[:, 0]).sum(), "gold_turns")


class TMemNet(Selector):
    """The Transformer Memory Network of Dinan et al. (ICLR 2019), after facebookresearch/ParlAI.

    Departures:
        - The query is the last utterance, not the last 128 tokens of the dialogue.
        - The selection and reply losses have equal weight, as in MIKe.
        - A frozen encoder would leave it nothing to learn, so it then gets a linear map on each side of its dot
          product. That makes it the same model as MIKe's `user_only` ablation.
    """

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.head = Head(config, 1) if config.freeze_encoder else None

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        utterances = dialogue.utterances[turns]
        if self.head:
            return Scores(self.head(dialogue, turns, utterances))
        return Scores(rank(self.config, dialogue, utterances, turns))


class PostKS(TMemNet):
    """Lian et al. (IJCAI 2019), after the third-party bzantium/Posterior-Knowledge-Selection. Its prior is TMemNet.

    Stage 1 trains the posterior to draw a sentence that predicts the reply's words. Stage 2 adds the prior, which
    imitates the posterior, and the generator, which writes from the draw.

    Departures:
        - The generator reads the drawn sentence's tokens, so only the bag of words sends gradient through the draw.
        - Over a frozen encoder, the prior has the two linear maps that TMemNet then has.
    """

    temperature = 0.8  # of the Gumbel-softmax draw, as in that implementation
    reads_replies = True
    picks_for_generator = True
    warm_up = 1 / 4  # 5 epochs of 20

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.posterior_query = projection(config, 2, bias=True)
        self.words = nn.Linear(config.width, config.encoder.vocab_size)

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch, turns = dialogue.batch, dialogue.batch.turns
        queries = self.posterior_query(torch.cat([dialogue.replies, dialogue.utterances], -1))
        posterior = rank(self.config, dialogue, queries, turns)
        if self.training:
            one_hot = nn.functional.gumbel_softmax(posterior, self.temperature, hard=True)
        else:
            one_hot = nn.functional.one_hot(dialogue.best(posterior, turns), posterior.shape[1]).to(posterior)
        drawn = torch.einsum("tc,tcw->tw", one_hot, dialogue.candidates(turns))
        words = self.words(self.config.score_scale * drawn).log_softmax(-1)
        losses = {"bag_of_words": bag_of_words_loss(words, batch)}
        if progress < self.warm_up:
            return Objective(losses, trains_generator=False)

        prior, has_reply = self(dialogue, picks, turns).log_probs, answered(batch)
        losses["divergence"] = Loss(divergence(posterior[has_reply].detach(), prior[has_reply]), "reply_turns")
        return Objective(losses, reply_sources=batch.candidates[turns, one_hot.argmax(-1)])


class States(NamedTuple):
    """What SKT knows at a turn. Each is [turns, width]."""

    before: Tensor  # the dialogue up to the previous reply
    after: Tensor  # the dialogue up to this turn's reply, for the posterior alone
    knowledge: Tensor  # the earlier picks


class SKT(Selector):
    """The Sequential Knowledge Transformer of Kim et al. (ICLR 2020), after bckim92/sequential-knowledge-transformer.

    The label trains a posterior that sees the reply, and the prior follows the posterior. In training, the history
    and the generator get the posterior's draws.

    Departures:
        - In evaluation the history holds the picks that are given, and else the posterior's best, not a draw.
        - Both GRUs read only the last `history_window` turns.
        - The two query maps are not weight-normalised, and the reply loss has no label smoothing.
        - Losses are averaged over a step's turns, not within each conversation first.
    """

    reads_replies = True
    picks_for_generator = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.dialogue_reader = gru(config, 2 * config.width, config.width)
        self.knowledge_reader = gru(config, config.width, config.width)
        self.prior_query = projection(config, 3)
        self.posterior_query = projection(config, 2)

    def states(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> States:
        starts = dialogue.window_starts(turns)
        exchanges = torch.cat([dialogue.replies, dialogue.utterances], -1)
        ends = torch.stack([turns, turns + 1], 1).flatten()
        both = read(self.dialogue_reader, exchanges, starts.repeat_interleave(2), ends)
        return States(both[0::2], both[1::2], read(self.knowledge_reader, dialogue.sentences[picks], starts, turns))

    def prior_queries(self, dialogue: Dialogue, states: States, turns: Tensor) -> Tensor:
        return self.prior_query(torch.cat([dialogue.utterances[turns], states.before, states.knowledge], -1))

    def posterior(self, dialogue: Dialogue, states: States, turns: Tensor) -> Tensor:
        return rank(self.config, dialogue, self.posterior_query(torch.cat([states.after, states.knowledge], -1)), turns)

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        queries = self.prior_queries(dialogue, self.states(dialogue, picks, turns), turns)
        return Scores(rank(self.config, dialogue, queries, turns))

    def hindsight(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        posterior = self.posterior(dialogue, self.states(dialogue, picks, turns), turns)
        has_reply = answered(dialogue.batch)[turns, None]
        return posterior if has_reply.all() else posterior.where(has_reply, self(dialogue, picks, turns).log_probs)

    @torch.no_grad()
    def draw_history(self, dialogue: Dialogue) -> Tensor:
        """Draw a sentence from each turn's posterior, given those drawn before it."""
        batch = dialogue.batch
        drawn = torch.zeros_like(batch.gold)
        for number in batch.turn_numbers.unique():
            turns = batch.turns[batch.turn_numbers == number]
            posterior = self.posterior(dialogue, self.states(dialogue, drawn, turns), turns)
            drawn[turns] = batch.candidates[turns, draw(dialogue, posterior, turns, self.training)]
        return drawn

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        turns, drawn = dialogue.batch.turns, self.draw_history(dialogue)
        states = self.states(dialogue, drawn, turns)
        prior = rank(self.config, dialogue, self.prior_queries(dialogue, states, turns), turns)
        posterior = self.posterior(dialogue, states, turns)
        losses = {
            "posterior": smoothed_gold_loss(posterior, dialogue.batch),
            "divergence": Loss(divergence(posterior, prior), "turns"),
        }
        return Objective(losses, reply_sources=drawn)


class SKTWithPIPM(SKT):
    """A reconstruction of Chen et al. (EMNLP 2020). They released no code, and no equation here is checked with them.

    Stage 1 trains the teacher: SKT's posterior and all that feeds it. Stage 2 freezes those and trains the student:
    the prior, with its posterior information prediction module (PIPM). The generator then reads the prior's pick.

    Departures, beyond SKT's:
        - The predicted words are a softmax, and their target is all of the reply's word pieces.
        - They are embedded by the layer that predicts them, not by the encoder's embeddings.
        - The stages are equally long.
    """

    label_weight = 0.5  # the paper's λ
    warm_up = 1 / 2
    freezes_encoder = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.attention_query = projection(config, 2)
        self.summary = nn.Sequential(nn.Linear(3 * config.width, config.width), nn.Tanh())
        self.words = nn.Linear(config.width, config.encoder.vocab_size)

    def prior(self, dialogue: Dialogue, states: States, turns: Tensor) -> tuple[Tensor, Tensor]:
        """Return log-probabilities of the candidates, and of the words of the coming reply."""
        context = torch.cat([dialogue.utterances[turns], states.before], -1)
        attention = rank(self.config, dialogue, self.attention_query(context), turns).exp()
        pool = torch.einsum("tc,tcw->tw", attention, dialogue.candidates(turns))
        words = self.words(self.summary(torch.cat([context, pool], -1))).log_softmax(-1)
        queries = self.prior_queries(dialogue, states, turns) + words.exp() @ self.words.weight
        return rank(self.config, dialogue, queries, turns), words

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        return Scores(self.prior(dialogue, self.states(dialogue, picks, turns), turns)[0])

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch, turns, drawn = dialogue.batch, dialogue.batch.turns, self.draw_history(dialogue)
        if progress < self.warm_up:
            posterior = self.posterior(dialogue, self.states(dialogue, drawn, turns), turns)
            losses = {"posterior": weighted(self.label_weight, smoothed_gold_loss(posterior, batch))}
            return Objective(losses, reply_sources=drawn)

        with torch.no_grad():
            states = self.states(dialogue, drawn, turns)
            posterior = self.posterior(dialogue, states, turns)
        prior, words = self.prior(dialogue, states, turns)
        losses = {
            "selection": weighted(self.label_weight, gold_loss(prior, batch)),
            "divergence": Loss(divergence(posterior, prior), "turns"),
            "bag_of_words": bag_of_words_loss(words, batch),
        }
        return Objective(losses, reply_sources=batch.candidates[turns, dialogue.best(prior, turns)])


class DukeNet(Selector):
    """Meng et al. (SIGIR 2020), after ChuanMeng/DukeNet.

    Stage 1 trains the shifter and both trackers on the labels. Stage 2 freezes the encoder and adds dual learning.

    Departures:
        - The shifter reads the previous pick where that is given. The prior tracker infers it only where it is not.
        - Stage 2 sums its three updates into one step of one optimiser, with the run's own rate and batch size, and
          does not halve the reply loss.
        - A first turn's previous pick is a zero vector, and first turns take no part in dual learning.
    """

    label_weight = 0.5  # of the labels' losses beside the rewards, in the second stage
    reads_replies = True
    warm_up = 2 / 3  # 10 epochs of 15
    freezes_encoder = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.shifter = Head(config, 2)
        self.prior_tracker = Head(config, 2)
        self.posterior_tracker = Head(config, 3)

    def shift(self, dialogue: Dialogue, turns: Tensor, previous_picks: Tensor) -> Tensor:
        previous = dialogue.sentences[previous_picks] * (dialogue.batch.turn_numbers[turns, None] > 0)
        return self.shifter(dialogue, turns, dialogue.utterances[turns], previous)

    def track(self, dialogue: Dialogue, turns: Tensor, next_picks: Tensor | None = None) -> Tensor:
        """Infer which sentence each finished turn used. The posterior tracker also knows the next pick."""
        exchange = dialogue.replies[turns], dialogue.utterances[turns]
        if next_picks is None:
            return self.prior_tracker(dialogue, turns, *exchange)
        return self.posterior_tracker(dialogue, turns, *exchange, dialogue.sentences[next_picks])

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        return Scores(self.shift(dialogue, turns, picks[turns - 1]))

    def hindsight(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Tensor:
        has_reply = answered(dialogue.batch)[turns, None]
        return self.track(dialogue, turns).where(has_reply, self(dialogue, picks, turns).log_probs)

    def objective(self, dialogue: Dialogue, picks: Tensor, progress: float) -> Objective:
        batch = dialogue.batch
        followed = batch.turns[batch.turn_numbers > 0] - 1
        prior, posterior = self.track(dialogue, followed), self.track(dialogue, followed, picks[followed + 1])
        losses = {
            "selection": gold_loss(self(dialogue, picks, batch.turns).log_probs, batch),
            "posterior_tracker": Loss(-posterior[batch.is_gold[followed]].sum(), "gold_turns"),
        }
        if progress < self.warm_up:
            return Objective(losses | {"prior_tracker": Loss(-prior[batch.is_gold[followed]].sum(), "gold_turns")})

        losses = {name: weighted(self.label_weight, loss) for name, loss in losses.items()}
        losses["divergence"] = Loss(divergence(posterior.detach(), prior), "turns")
        labelled = batch.is_gold.any(1)
        return Objective(losses | self.dual_losses(dialogue, followed[labelled[followed] & labelled[followed + 1]]))

    def dual_losses(self, dialogue: Dialogue, earlier: Tensor) -> dict[str, Loss]:
        """Each head draws a sentence, and is rewarded by how well the other gets back from it to the gold."""
        batch, later = dialogue.batch, earlier + 1
        shifted = self.shift(dialogue, later, batch.gold[earlier])
        tracked = self.track(dialogue, earlier, batch.gold[later])
        ahead, behind = draw(dialogue, shifted, later, self.training), draw(dialogue, tracked, earlier, self.training)
        shift_rewards = self.track(dialogue, earlier, batch.candidates[later, ahead])[batch.is_gold[earlier]]
        track_rewards = self.shift(dialogue, later, batch.candidates[earlier, behind])[batch.is_gold[later]]
        return {
            "dual_shifter": reinforce(shifted, ahead, shift_rewards),
            "dual_tracker": reinforce(tracked, behind, track_rewards),
        }


class DiffKS(Selector):
    """The disentangled model of Zheng et al. (Findings of EMNLP 2020), after chujiezheng/DiffKS.

    A GRU runs along the pool, so this is the one selector whose scores depend on the order of the candidates.

    Departures:
        - The utterance and the previous exchange are encoded apart and matched with a candidate through linear
          maps, not encoded as one text.
        - The selection loss covers the turns that use no knowledge too, padding is masked, and both losses are means.
    """

    pick_weights = (0.7, 0.3)  # of the last picks, newest first
    reads_replies = True

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        width = config.width
        self.match = Match(config, 3 * width)
        self.pool_reader = gru(config, width, width // 2, bidirectional=True)
        self.difference = nn.Linear(2 * width, width)
        # The source's A·o + B[r; o] is one linear map of [r; o].
        self.judge = nn.Sequential(nn.Linear(2 * width, width, bias=False), nn.Tanh(), nn.Linear(width, 1, bias=False))

    def forward(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> Scores:
        earlier, in_window = dialogue.earlier(turns, len(self.pick_weights))
        previous, continues = earlier[:, 0], in_window[:, 0]
        exchange = torch.cat([dialogue.replies[previous], dialogue.utterances[previous]], -1) * continues[:, None]
        scores = self.match(torch.cat([dialogue.utterances[turns], exchange], -1), dialogue.candidates(turns))
        if continues.any():
            pools = self.read_pools(dialogue, turns[continues])
            last_picks = dialogue.sentences[picks[earlier[continues]]]
            scores = scores.index_put((continues,), self.compare(pools, last_picks, in_window[continues]), True)
        return Scores(dialogue.log_softmax(self.config.score_scale * scores, turns))

    def read_pools(self, dialogue: Dialogue, turns: Tensor) -> Tensor:
        """Read each candidate in the context of its pool, as [turns, candidates, width]."""
        real = dialogue.batch.candidates[turns] != ABSENT
        pools = pack_padded_sequence(dialogue.candidates(turns), real.sum(1).cpu(), True, enforce_sorted=False)
        return pad_packed_sequence(self.pool_reader(pools)[0], True, total_length=real.shape[1])[0]

    def compare(self, pools: Tensor, last_picks: Tensor, in_window: Tensor) -> Tensor:
        """Score the step from the [turns, picks, width] last picks to each candidate."""
        picks, candidates = last_picks[:, :, None], pools[:, None]
        # The elementwise product is a dot product not yet summed, so it takes the same scale.
        features = torch.cat([picks - candidates, self.config.score_scale * picks * candidates], -1)
        weights = in_window * pools.new_tensor(self.pick_weights)
        differences = (weights[:, :, None, None] * self.difference(features).tanh()).sum(1)
        return self.judge(torch.cat([pools, differences], -1)).squeeze(-1)
