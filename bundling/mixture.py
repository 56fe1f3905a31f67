"""The bundled model's training data: conversations over real and model-written documents, with live pools.

A turn that has a "move" is learned from. The others are only its history.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

import yaml

from chat_mike.answering.intents import EXAMPLES
from chat_mike.answering.ranking import Example, Ranker, Turn, examples
from chat_mike.answering.understanding import Interpreter
from chat_mike.checking.labelling import Labeller
from chat_mike.documents import Reading, read_paths
from chat_mike.retrieval.encoding import Encoder
from chat_mike.retrieval.index import Collection, Index
from chat_mike.retrieval.indexing import Indexer
from dataset_scripts import load_conversations
from modeling_mike import VectorCache
from modeling_mike.features_leading import READ_FOR, Move

from . import walks
from .lookalikes import lookalikes
from .manuals import SPLITS, fetch
from .stored import Json, Store
from .wordings import Speaker

HERE = Path(__file__).parent
TYPED, TIDY, CONTRASTS = (HERE / "asked" / name for name in ("typed", "tidy", "contrasts"))

KEPT_FROM_RERANKER = 5  # One collection in so many.
STRANGERS = 6  # unrelated collections that join the index for a conversation's second copy
COPIED = 70  # of a collection's typed conversations, at most
MISLED_SHARE = 0.2  # of the earlier replies, which show a wrong passage or none
MESSAGES = {"reranker": 60_000, "validation": 3_000}  # that teach moves alone
# Who learns from each seed's. The selectors need many, since only they are told which names and codes a passage lacks.
LOOKALIKES = ["reranker", "selectors", "reranker", "reranker", "selectors", "selectors"]
MOVES_OF_KINDS = {"next": Move.NEXT, "more": Move.MORE, "social": Move.CHATS, "stuck": Move.STUCK}
HANDS_OVER = (Move.NEXT, Move.MORE)
SUPERSEDED = ["Status: superseded", "This policy has been replaced.", "- Status: Archived", "Obsolete."]


class Mixer:
    """Writes each source's conversations into the store, unless it has them."""

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.folder, self.encoder, self.store = folder, encoder, Store(folder)
        self.parts: dict[str, str] = {}
        self.collections: dict[str, Collection] = {}
        manuals = {name: fetch(name, packages, folder / "manuals") for name, packages in SPLITS["train"].items()}
        written = {each.name: each for each in sorted((HERE / "written").iterdir())}
        for number, (name, documents) in enumerate((manuals | written).items(), start=1):
            self.add(name, documents, "reranker" if number % KEPT_FROM_RERANKER else "selectors")
        self.strangers = dict(self.collections)
        for name, packages in SPLITS["validation"].items():
            self.add(name, fetch(name, packages, folder / "manuals"), "validation")
        self.scenes = {name: scene for file in sorted((HERE / "scenes").iterdir()) for name, scene in _numbered(file)}
        # All are written first, since the indexer waits for a new file to stop changing.
        staged = {name: _staged(scene["documents"], folder / "scenes" / name) for name, scene in self.scenes.items()}
        for name, documents_or_text in staged.items():
            self.add(name, documents_or_text, _part(name))

    def add(self, name: str, documents: Path | Reading, part: str) -> None:
        indexer, file = Indexer(self.encoder), self.folder / "indexes" / f"{name}.safetensors"
        file.parent.mkdir(exist_ok=True)
        collection = indexer.build(documents) if isinstance(documents, Reading) else indexer.update(file, [documents])
        self.collections[name], self.parts[name] = collection, part

    def mix(self, cookdial: str | None) -> None:
        for name, part in self.parts.items():
            for source, conversations in self.over(name).items():
                self.store.fill("selectors" if source == "walks" else part, f"{name}.{source}", conversations)
        for seed, part in enumerate(LOOKALIKES):
            self.store.fill(part, f"lookalikes-{seed}", map(_with_moves, lookalikes(seed)))
        for part, cooking in _cooking(cookdial).items():
            self.store.fill(part, "cookdial", cooking)
        for part in MESSAGES:
            self.store.fill(part, "messages", self.messages(part))

    def vectors(self) -> VectorCache:
        """Return the indexes' vectors, so that the selectors learn from the very ones that a live chat has."""
        vectors = VectorCache()
        for ranker in (Ranker(Index([each]), self.encoder) for each in self.collections.values()):
            rows = range(len(ranker.index))
            vectors.store(ranker.vectors(list(map(ranker.index.for_selector, rows)), rows))
        return vectors

    def over(self, name: str) -> dict[str, Iterator[Json]]:
        """Return the conversations over one collection, by source. Those that are most like real use come twice."""
        random, own, part = Random(name), self.collections[name], self.parts[name]

        def among(others: list[Collection], count: int) -> Ranker:
            return Ranker(
                Index([own, *random.sample([each for each in others if each is not own], count)]), self.encoder
            )

        def asking(conversations: Sequence[Json], strangers: int = 0) -> Iterator[Json]:
            ranker = among(list(self.strangers.values()), strangers) if conversations else alone
            for each in conversations:
                yield from _conversations(_asking(each["turns"], labeller, ranker, random), ranker)

        alone = among([], 0)
        labeller = Labeller(Interpreter(alone.index, self.encoder.is_english))
        typed, tidy, contrasts = (_lines(folder / f"{name}.jsonl") for folder in (TYPED, TIDY, CONTRASTS))
        scene = self.scenes.get(name, {}).get("conversations", [])
        leading = _conversations(_leading(labeller, alone, Speaker(name, part), part), alone)
        if name.startswith(("articles", "forum")):
            articles = among([each for other, each in self.collections.items() if other.startswith("articles")], 2)
            corpus = _as_in_a_corpus(typed + scene, labeller, articles)
            return {"corpus": corpus, "asked": asking((typed + scene)[::2]), "leading": leading}
        asked = chain(asking(typed + tidy + scene), asking(typed[:COPIED] + scene[::4], STRANGERS))
        sources = {"asked": asked, "leading": leading} | ({"contrasts": asking(contrasts)} if contrasts else {})
        # How to go on does not depend on what the reranker has seen.
        if part == "reranker" and random.random() < 1 / 3:
            labelled = _leading(labeller, alone, Speaker(name, "selectors"), "selectors")
            sources["walks"] = _conversations((each for each in labelled if each[1] not in READ_FOR), alone)
        return sources

    def messages(self, part: str) -> Iterator[Json]:
        pieces = [piece for each in self.strangers.values() for piece in each.reading.pieces]
        headings = {piece["title"].rpartition(" > ")[2] for piece in pieces if piece.get("prefix") == "\n1. "}
        headings |= {piece["title"].rpartition(" > ")[2] for piece in pieces[::20]}
        steps = [piece["text"] for piece in pieces if re.fullmatch(r"\n\d\. ", piece.get("prefix", ""))]
        asked = (turn for name in self.strangers for each in _lines(TYPED / f"{name}.jsonl") for turn in each["turns"])
        questions = [turn["say"] for turn in asked if turn["kind"] not in MOVES_OF_KINDS]
        made = Speaker(part, part).messages(sorted(each for each in headings if len(each) < 70), steps, questions)
        small_talk = yaml.safe_load(EXAMPLES.read_text("utf-8"))
        chats = [(text, Move.CHATS) for kind in ("greeting", "thanks", "farewell") for text in small_talk[kind]]
        for message, move in chain(islice(made, MESSAGES[part]), chats * 8 * (part == "reranker")):
            yield {"knowledge": [], "turns": [{"utterance": message, "move": move}]}


Labelled = Iterator[tuple[list[Example], Move]]


def _asking(turns: Sequence[Json], labeller: Labeller, ranker: Ranker, random: Random) -> Labelled:
    history: list[Turn] = []
    for turn in turns:
        move = MOVES_OF_KINDS.get(turn.get("kind", ""), Move.ASKS)
        # A question that needs two passages comes once for each, so that the model learns to show both.
        holds = turn.get("holds", ())
        for asked in [turn | {"holds": [quote]} for quote in holds] if len(holds) > 1 else [turn]:
            read, said = labeller.label(asked | {"move": move}, history, ranker)
            if read[-1].gold is not None and move not in HANDS_OVER:  # The walks teach those, without stray labels.
                yield read, move
        if (own := [row for row in read[-1].pool if row < len(labeller.index)]) and random.random() < MISLED_SHARE:
            said = labeller.showing(said.utterance, random.choice([[], [random.choice(own)]]), history)
        history.append(said)


def _leading(labeller: Labeller, ranker: Ranker, speaker: Speaker, part: str) -> Labelled:
    """The reranker learns only to find the subject that a user names. The selectors learn from every turn."""
    index, subjects = labeller.index, walks.subjects(labeller.index)
    scripts = [walks.browse(subjects, speaker) for _ in range(min(8, -(-len(subjects) // 4)))]
    for task, steps in walks.procedures(index).items():
        scripts += [walks.walk(index, task, steps, subjects, speaker), walks.all_at_once(index, task, steps, speaker)]
        scripts += [islice(walks.walk(index, task, steps, subjects, speaker), 1) for _ in range(2)]
    for script in scripts:
        for question, gold in walks.labelled(islice(script, 14), labeller):
            if question.move and (part != "reranker" or question.move in READ_FOR):
                yield examples(question, ranker.search(question), gold), question.move


def _conversations(labelled: Labelled, ranker: Ranker) -> Iterator[Json]:
    for read, move in labelled:
        conversation, _ = ranker.conversation(read, None)
        conversation["turns"][-1]["move"] = move
        yield conversation


def _as_in_a_corpus(conversations: Sequence[Json], labeller: Labeller, ranker: Ranker) -> Iterator[Json]:
    """Offer every piece at every turn, with a topic and no signposts, as the research corpora do."""
    for turns in (each["turns"] for each in conversations):
        golds = [labeller.golds(turn.get("any", turn.get("holds", ()))) for turn in turns]
        read = [Example(turn["say"], range(len(ranker.index)), gold) for turn, gold in zip(turns, golds, strict=True)]
        for first in islice(chain(*golds), 1):
            conversation, _ = ranker.conversation(read, ranker.index.for_selector(first)["title"])
            for written, turn in zip(conversation["turns"], turns, strict=True):
                written["move"] = MOVES_OF_KINDS.get(turn.get("kind", ""), Move.ASKS)
            yield conversation


def _cooking(data_dir: str | None) -> dict[str, list[Json]]:
    """CookDial has people's own ways of saying "go on". Each recipe is offered among three others."""
    corpus, random = load_conversations("cookdial", data_dir=data_dir), Random(0)
    train = list(corpus["train"])

    def among_others(conversation: Json) -> Json:
        others = random.sample([each for each in train if each["topic"] != conversation["topic"]], 3)
        knowledge = [sentence for each in (conversation, *others) for sentence in each["knowledge"]]
        moves = {"system": {"move": Move.NEXT}, "user": {"move": Move.ASKS}}
        turns = [turn | moves.get(turn["initiative"], {}) for turn in conversation["turns"]]
        return {"topic": conversation["topic"], "knowledge": knowledge, "turns": turns}

    def with_declines(conversation: Json) -> Json:
        """A turn that the recipe does not answer has no initiative label, but it is the user's."""
        turns = [turn | {"move": Move.ASKS} if turn["gold"] == [] else turn for turn in conversation["turns"]]
        return conversation | {"turns": turns}

    made = list(map(among_others, train))
    # The reranker reads most of the messages a few times more, without a pool.
    seen = [turn for each in made[len(made) // 4 :] for turn in each["turns"] if turn.get("move") == Move.NEXT]
    alone = [{"knowledge": [], "turns": [{"utterance": turn["utterance"], "move": Move.NEXT}]} for turn in seen]
    return {
        "reranker": made[len(made) // 4 :] + 2 * alone,
        "selectors": list(map(with_declines, made)),
        "validation": [with_declines(among_others(each)) for each in corpus["validation"]],
    }


def _with_moves(conversation: Json) -> Json:
    return conversation | {"turns": [turn | {"move": Move.ASKS} for turn in conversation["turns"]]}


def _staged(documents: dict[str, str], folder: Path) -> Path | Reading:
    """Write a scene's files. Some get a superseded edition with other figures, and plain text may be as if pasted."""
    random, files = Random(folder.name), dict(documents)
    name, text = next(iter(files.items()))
    if text.startswith("# ") and not folder.name.startswith("articles") and random.random() < 0.15:
        title, _, body = text.partition("\n")
        changed = re.sub(r"(?<=[^\n#])[1-9]", lambda _: str(random.randint(1, 9)), body)
        old = Path(name).with_stem(Path(name).stem + random.choice(["-old", "-1", "-b", " copy"]))
        files[str(old)] = f"{title}\n\n{random.choice(SUPERSEDED)}\n{changed}"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / name).exists():
            (folder / name).write_text(text, "utf-8")
    if all(name.endswith(".txt") for name in files) and random.random() < 0.7:
        return Reading([{**piece, "title": "", "source": ""} for piece in read_paths([folder]).pieces], [])
    return folder


def _part(scene: str) -> str:
    share = crc32(scene.encode()) % 20
    return "validation" if share == 0 else "selectors" if share <= 4 else "reranker"


def _numbered(file: Path) -> Iterator[tuple[str, Any]]:
    return ((f"{file.stem}-scene-{number}", scene) for number, scene in enumerate(_lines(file)))


def _lines(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()] if file.exists() else []
