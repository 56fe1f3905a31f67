"""DukeNet: a tracker finds the previous pick, a shifter moves on from it, and each rewards the other."""

from torch import Tensor

from modeling_mike import MikeConfig
from modeling_mike.selection import Dialogue, Loss, Objective, Scores, Selector, gold_loss

from .parts import Head, answered, divergence, draw, weighted

LABEL_WEIGHT = 0.5  # of the labels' losses beside the rewards, in the second stage
LEAST_SPREAD = 1e-5  # rewards that lie closer together differ only by rounding


def standardised(rewards: Tensor) -> Tensor:
    """Zero mean and unit spread, without gradient. Rewards that are all alike teach nothing, and become zero."""
    rewards = rewards.detach()
    if len(rewards) < 2 or rewards.std() < LEAST_SPREAD:
        return rewards.new_zeros(len(rewards))
    return (rewards - rewards.mean()) / rewards.std()


def reinforce(log_probs: Tensor, places: Tensor, rewards: Tensor) -> Loss:
    return Loss(-(standardised(rewards) * log_probs.gather(1, places[:, None])[:, 0]).sum(), "gold_turns")


class DukeNet(Selector):
    """Meng et al. (SIGIR 2020), after ChuanMeng/DukeNet.

    Stage 1 trains the shifter and both trackers on the labels. Stage 2 freezes the encoder and adds dual learning.

    Departures:
        - The shifter reads the previous pick where that is given. The prior tracker infers it only where it is not.
        - Stage 2 sums its three updates into one step of one optimiser, with the run's own rate and batch size, and
          does not halve the reply loss.
        - A first turn's previous pick is a zero vector, and first turns take no part in dual learning.
    """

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
        """Which sentence each finished turn used. The posterior tracker also knows the pick that followed."""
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

        losses = {name: weighted(LABEL_WEIGHT, loss) for name, loss in losses.items()}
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
