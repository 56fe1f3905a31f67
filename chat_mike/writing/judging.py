"""Asking the user's own model which passage answers, in such a way that no fault of that model ends a turn."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from .chat_model import ChatModel
from .deadline import Deadline
from .loading import load_language_model
from .seam import Conversation, Judge, Passage, WriterError


class Verdict(NamedTuple):
    place: int | None  # the index of the passage that answers, or None if none does
    notice: str | None = None  # why the judge gave no verdict, in which case `place` means nothing


class Judging:
    """Asks a chat model, an endpoint or any `Judge` to choose a passage. Several threads may use it at once."""

    def __init__(self, judge: str | Judge) -> None:
        self.judge = judge if isinstance(judge, Judge) else load_language_model(judge, "judge")
        # Python can abort if it exits while torch is at work, and a chat model always comes to an end.
        self.deadline = Deadline("judge", may_hang=not isinstance(self.judge, ChatModel))

    def choose(self, conversation: Conversation, passages: Sequence[Passage]) -> Verdict:
        """Return the judge's choice, or a notice if it fails, is slow or talks nonsense."""
        try:
            place = self.deadline.run(lambda: self.judge.choose(conversation, list(passages)))
            if place is None:
                return Verdict(None)
            if isinstance(place, bool) or not isinstance(place, Integral) or int(place) not in range(len(passages)):
                raise WriterError("chose something that is not one of the passages")
        except WriterError as error:
            return Verdict(None, f"The judge ({self.judge.name}) {error}, so MIKe decided alone.")
        return Verdict(int(place))
