"""Many ways to make each move, from `wordings.yaml`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from zlib import crc32

import yaml

from modeling_mike.features_leading import Move

# Each kind of wording makes one move.
KINDS = {
    Move.ASKS: ["whole", "more_about", "aside", "aside_question", "lookalike"],
    Move.CHATS: ["stop"],
    Move.STARTS: ["stepwise"],
    Move.STUCK: ["trouble"],
    Move.AGAIN: ["again"],
    Move.THIS_STEP: ["this_step"],
    Move.BACK: ["back"],
    Move.JUMPS: ["numbered", "stepwise_this"],
    Move.ACKNOWLEDGES: ["acknowledges"],
    Move.NEXT: ["done", "done_echo", "next", "resume"],
    Move.MORE: ["more"],
}
MOVES = {kind: move for move, kinds in KINDS.items() for kind in kinds}
# Which twentieths of the wordings each part has, by a hash.
SHARES = {"reranker": range(17), "selectors": range(14, 18), "validation": [17], "test": [18, 19]}
TYPO_SHARE, PREFACED_SHARE = 0.06, 0.2


@cache
def wordings(part: str) -> dict[str, list[str]]:
    kinds = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text("utf-8"))
    return {
        kind: [text for text in texts if crc32(text.encode()) % 20 in SHARES[part]] for kind, texts in kinds.items()
    }


class Speaker(Random):
    """A user who has one part's wordings, and types them carelessly."""

    def __init__(self, seed: str, part: str) -> None:
        super().__init__(seed)
        self.wordings = wordings(part)

    def say(self, kind: str, **fields: object) -> str:
        text = self.choice(self.wordings[kind])
        if kind != "acknowledges" and self.random() < PREFACED_SHARE:
            preface = "done" if kind in ("next", "lookalike") and self.random() < 0.6 else "acknowledges"
            text = self.choice(self.wordings[preface]).rstrip(".!") + self.choice([", ", ". ", " "]) + text
        if self.random() < TYPO_SHARE and (words := list(re.finditer(r"(?<![{\w])[a-z]{5,}", text))):
            slip = self.choice(words).start() + self.randint(1, 3)
            text = text[:slip] + self.choice([text[slip + 1] + text[slip], text[slip]]) + text[slip + 2 :]
        return (text.rstrip(".?!") or text if self.random() < 0.3 else text).format(**fields)

    def messages(self, headings: Sequence[str], steps: Sequence[str], questions: Sequence[str]) -> Iterator[tuple]:
        """Yield messages with their moves for ever. A kind comes as often as it has wordings, and more with blanks."""
        weights = [
            sum(1 + 2 * ("{" in text) + 3 * ("{step}" in text) for text in self.wordings[kind]) for kind in MOVES
        ]
        while True:
            [kind] = self.choices(list(MOVES), weights)
            heading, step = self.choice(headings).lower(), " ".join(self.choice(steps).split()[: self.randint(2, 7)])
            step = re.sub(r"[^\w ]", "", step) if self.random() < 0.5 else step
            fields = {"task": heading, "subject": heading, "step": step, "question": self.choice(questions)}
            message = self.say(kind, n=self.randint(1, 9), **fields)
            if kind in ("next", "back", "this_step") and self.random() < PREFACED_SHARE:  # How it ends is what counts.
                message = f"{self.choice(self.wordings['done']).rstrip('.')}. {message}"
            yield message, MOVES[kind]
