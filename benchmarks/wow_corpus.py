"""A corpus of nonsense with the size and shape of Wizard of Wikipedia, in its official layout.

The numbers of conversations are the official ones. Their shape is that of five real dialogs.
"""

import json
import string
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from dataset_scripts.wow import FILE_NAMES

CONVERSATIONS = {
    "train": 18_430,
    "validation_seen": 974,  # half of the two validation files' 1,948
    "validation_unseen": 974,
    "test_seen": 965,
    "test_unseen": 968,
}
PASSAGES = 200_000  # An assumption, which gives about a million distinct sentences. Memory grows with it.

# Least and most
MESSAGES_IN_A_DIALOG = 8, 10
SENTENCES_IN_A_PASSAGE = 1, 9
WORDS_IN_A_SENTENCE = 10, 36
WORDS_IN_A_MESSAGE = 6, 28
WORDS_IN_A_TITLE = 1, 3
LETTERS_IN_A_WORD = 2, 8
NEW_PASSAGES, REPEATED_PASSAGES = 5, 2  # retrieved for each message; those of the topic come back every time

VOCABULARY_SIZE = 30_000
SUFFIXES = ("", "", "", "0")  # A quarter of the words take a second word piece, as in English.
STREAM_WORDS = 2_000_000


def vocabulary() -> list[str]:
    random = Random("vocabulary")
    lengths = (random.randint(*LETTERS_IN_A_WORD) for _ in range(VOCABULARY_SIZE))
    return list(dict.fromkeys("".join(random.choices(string.ascii_lowercase, k=length)) for length in lengths))


class Corpus:
    def __init__(self, share: float) -> None:
        self.share, self.random = share, Random("corpus")
        words = vocabulary()
        zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
        # Texts are excerpts of one stream, which is far quicker than drawing each word.
        stems = self.random.choices(words, cum_weights=zipf, k=STREAM_WORDS)
        self.stream = [stem + self.random.choice(SUFFIXES) for stem in stems]
        self.passages = [self.passage() for _ in range(round(PASSAGES * share))]

    def text(self, lengths: tuple[int, int]) -> str:
        start = self.random.randrange(STREAM_WORDS - max(lengths))
        return " ".join(self.stream[start : start + self.random.randint(*lengths)]).capitalize()

    def passage(self) -> tuple[str, list[str]]:
        count = self.random.randint(*SENTENCES_IN_A_PASSAGE)
        return self.text(WORDS_IN_A_TITLE), [f"{self.text(WORDS_IN_A_SENTENCE)}." for _ in range(count)]

    def dialog(self) -> dict[str, Any]:
        recurring = self.random.sample(self.passages, REPEATED_PASSAGES)
        topic, topic_sentences = recurring[0]
        opener = self.random.randrange(2)
        messages = []
        for number in range(self.random.randint(*MESSAGES_IN_A_DIALOG)):
            retrieved = [*recurring, *self.random.sample(self.passages, NEW_PASSAGES)]
            message: dict[str, Any] = {
                "speaker": "0_Apprentice",
                "text": self.text(WORDS_IN_A_MESSAGE),
                "retrieved_passages": [{title: sentences} for title, sentences in retrieved],
                "retrieved_topics": [title for title, _ in retrieved],
            }
            if number % 2 == opener:
                gold = self.random.choice(topic_sentences)
                message |= {
                    "speaker": "1_Wizard",
                    "text": " ".join(gold.split()[: self.random.randint(*WORDS_IN_A_MESSAGE)]),
                    "checked_sentence": {"chosen_0": gold},
                    "checked_passage": {"chosen_topic_0": topic},
                }
            messages.append(message)
        return {"chosen_topic": topic, "chosen_topic_passage": topic_sentences, "dialog": messages}

    def write(self, folder: Path) -> None:
        for split, name in FILE_NAMES.items():
            with (folder / name).open("w", encoding="utf-8") as file:
                for number in range(max(round(CONVERSATIONS[split] * self.share), 1)):
                    file.write(("," if number else "[") + json.dumps(self.dialog()))
                file.write("]")
