"""The bundled model's training data: conversations over real and model-written documents, with live pools."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from chat_mike.answering.ranking import Ranker
from chat_mike.answering.understanding import Interpreter
from chat_mike.checking.labelling import Labeller
from chat_mike.retrieval.encoding import Encoder
from chat_mike.retrieval.index import Collection, Index
from chat_mike.retrieval.indexing import Indexer
from modeling_mike import VectorCache

from .lookalikes import lookalikes
from .manuals import SPLITS, fetch
from .procedures import procedures

Json = dict[str, Any]

HERE = Path(__file__).parent
TYPED, TIDY = HERE / "asked" / "typed", HERE / "asked" / "tidy"
CREDIT = "Model-written, model-labelled conversations over Debian's manuals and model-written documents, Apache-2.0"

KEPT_FROM_RERANKER = 5  # One collection in so many.
ARTICLES, RECIPES = ("articles", "forum", "mountain"), "recipes"  # how those collections' names start
STRANGERS = 6  # unrelated collections that join the index for a conversation's second copy
WHOLE_POOL = 140  # pieces. A smaller collection may be offered whole, with a topic, as in the research corpora.


class Mixture(NamedTuple):
    """The selectors must learn how far to trust the reranker on documents that it has not learned from."""

    for_reranker: list[Json]
    for_selectors: list[Json]


def training_folders(downloads: Path) -> dict[str, Path]:
    real = {name: fetch(name, packages, downloads) for name, packages in SPLITS["train"].items()}
    return real | {folder.name: folder for folder in sorted((HERE / "written").iterdir())}


def encode(folders: dict[str, Path], encoder: Encoder, vectors: VectorCache) -> dict[str, Collection]:
    """Also fills `vectors`, so that training reads the very vectors that a live chat does."""
    collections = {name: Indexer(encoder).collections([folder], cache=True)[0] for name, folder in folders.items()}
    for collection in collections.values():
        ranker = Ranker(Index([collection]), encoder)
        rows = range(len(ranker.index))
        vectors.store(ranker.vectors(list(map(ranker.index.for_selector, rows)), rows))
    return collections


def mix(collections: dict[str, Collection], encoder: Encoder) -> Mixture:
    mixture = Mixture(list(lookalikes(seed=0)), list(lookalikes(seed=1)))
    for number, name in enumerate(collections):
        others = Random(name).sample([each for other, each in collections.items() if other != name], STRANGERS)
        made = list(conversations(name, [collections[name], *others], encoder))
        is_for_reranker = (number + 1) % KEPT_FROM_RERANKER
        (mixture.for_reranker if is_for_reranker else mixture.for_selectors).extend(made)
        # Articles and recipes are read in order, and so teach leading.
        if name.startswith(ARTICLES):
            mixture.for_selectors.extend([*(made if is_for_reranker else ()), *without_answers(made)])
        if name.startswith(RECIPES):
            index = Index([collections[name]])
            mixture.for_selectors.extend(procedures(name, list(map(index.for_selector, range(len(index))))))
    return mixture


def without_answers(made: Sequence[Json]) -> Iterator[Json]:
    """Opening questions, without the articles that answer them. A manual would often have the answer elsewhere too."""
    for conversation in made:
        first, titles = conversation["turns"][0], [sentence["title"] for sentence in conversation["knowledge"]]
        answering = {titles[row] for row in first["gold"] or ()}
        if answering and (rest := [row for row in first["candidates"] if titles[row] not in answering]):
            turn = {"utterance": first["utterance"], "candidates": rest, "gold": []}
            yield conversation | {"id": f"{conversation['id']}-unanswered", "turns": [turn]}


def conversations(name: str, collections: Sequence[Collection], encoder: Encoder) -> Iterator[Json]:
    """Over the first collection. Typed conversations are the most like real use, so each comes twice."""
    alone, among_strangers = (Ranker(Index(some), encoder) for some in (collections[:1], collections))
    labeller = Labeller(Interpreter(alone.index, encoder.is_english))
    for folder, rankers in ((TYPED, [alone, among_strangers]), (TIDY, [alone])):
        file = folder / f"{name}.jsonl"
        for number, line in enumerate(file.read_text("utf-8").splitlines() if file.exists() else ()):
            for copy, ranker in enumerate(rankers):
                examples, topic = labeller.examples(json.loads(line)["turns"], ranker), None
                identifier = f"{name}-{folder.name}-{number}-{copy}"
                opening = examples[0].gold
                if len(alone.index) <= WHOLE_POOL and opening and Random(identifier).random() < 1 / 4:
                    examples = [example._replace(pool=range(len(alone.index))) for example in examples]
                    topic = ranker.index.for_selector(opening[0])["title"]
                yield ranker.conversation(examples, topic)[0] | {"id": identifier}
