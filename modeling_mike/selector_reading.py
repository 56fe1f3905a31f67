"""Opens stored checkpoints of the `reading` selector, which `passages` replaces. Their weights depend on all of it.

It reads single sentences with two frozen models. They know no conversation, so rules restate each utterance:

| Before                      | Utterance           | Form     | Restated                     |
|-----------------------------|---------------------|----------|------------------------------|
| What is a kettle?           | How heavy is it?    | pronoun  | How heavy is kettle?         |
| How long is the Amazon?     | And the Nile?       | ellipsis | How long is the Nile?        |
| How do I set a timeout?     | What's the default? | short    | timeout: What's the default? |

A long message has the form "preamble": its closing question is the plain one, and the whole of it the restated.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification

from .batch import NO_KNOWLEDGE, NO_KNOWLEDGE_ENTRY, Entry
from .configuration_mike import MikeConfig
from .english import FUNCTION_WORDS, last_sentence
from .features_passages import LEAST_WEIGHT, RelativeScore, SituatedPools, Situation, _missing, best_of, relative
from .features_plus import Context, ToPicks, ToText, dot, likeness, map_features
from .pretrained import load_pretrained, load_tokenizer, pinned_revision
from .reranker import CPU_CHUNK, GPU_CHUNK, REMEMBERED
from .selection import IMPOSSIBLE, Dialogue, Thresholds
from .selector_mike import ZeroLinear
from .selector_passages import RULED_OUT, UTTERANCE_GAIN, pick_or_decline
from .selector_plus import FeatureNetwork, MikePlusSelector, Teacher

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=[a-z]{3})(ations?|ments?|ings?|ie[sd]|e[sd]|ly|(?<!s)s|e|y)$")
_DOUBLED = re.compile(r"([a-z])\1$")


def stem(word: str) -> str:
    """Give "cancel", "Cancelled" and "cancelling" one stem. A word with a digit, such as a code, stays whole."""
    word = word.casefold()
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word)) if word.isalpha() else word


def content_words(text: str) -> list[str]:
    """List the distinct words that are not function words, in order and as written."""
    return list(dict.fromkeys(word for word in _WORD.findall(text) if word.casefold() not in FUNCTION_WORDS))


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


_knowledge_stems = lru_cache(maxsize=2**16)(stems)


def names(text: str) -> list[str]:
    """List the content words that have a digit, or a capital letter that no sentence's start explains."""
    openings = set(re.findall(r"(?:^|[.!?]\s)\W*([A-Z][a-z]+)\b", text))
    return [word for word in content_words(text) if word not in openings and not (word.isalpha() and word.islower())]


_KINDS = {
    "wants_yes_or_no": r"^(is|are|was|were|do|does|did|can|could|may|should|will|would|has|have|must|am)\b",
    "wants_steps": r"\bhow (do|can|should|to|would)\b",
    "wants_number": r"\b(how (much|many|long|old|often|far|big|\w+ (is|are))|when|what (year|time|date))\b",
    "wants_name": r"\b(who|where)\b",
    "wants_reason": r"\bwhy\b",
    "wants_definition": r"^(what|who)( is|'s| are| was)|tell me about",
    "wants_more": r"\b(else|other|another|next|then|after|more)\b",
    "has_question_word": r"\b(what|which|who|where|when|why|how)\b",
}
_GOING_ON = stems("next now first step start begin continue finish afterwards thing ready")


def kinds_of(question: str) -> dict[str, bool]:
    return {kind: re.search(pattern, question, re.IGNORECASE) is not None for kind, pattern in _KINDS.items()}


def names_nothing(utterance: str) -> bool:
    """Say whether it ends in no particular wish, as "What should I do now?" does and "How much?" does not."""
    ending = last_sentence(utterance)
    kinds = kinds_of(ending)
    return stems(ending) <= _GOING_ON and not (kinds["wants_number"] or kinds["wants_name"] or kinds["wants_reason"])


MAX_WORDS = 40  # of a question, as read
PREAMBLE_WORDS = 20  # a longer message is read for its closing question
SHORT_WORDS = 2  # with so few content words, a question may have left its subject out
ELLIPSIS_WORDS = 6
SUBJECT_WORDS = 4
LONG_QUESTION = 6  # content words
SIBLING_SIMILARITY = 0.2  # of word vectors, as between "kettle" and "blender"

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_SECTION_NUMBER = re.compile(r"^\d[\d.]*\.\d* ")
_PRONOUN = re.compile(
    r"\b(?:(?P<person>he|she|him|his|her)|it|its|they|them|their)\b"
    r"|\b(?:that|this|those|these|one|there)\b(?: one)?(?=\W*$| (?:be|is|are|to|for|in|on|with|off|mean|work|cost)\b)",
    re.IGNORECASE,
)
# An "it" that stands for nothing, as in "Is it safe to ...", or for something in an earlier clause of the message.
_LEANS_ON_NOTHING = re.compile(r"\b(?:is it|it is|it's|does it|will it) \w+ (?:to|that|if)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.,;!?] | (?:and|but|so|if|when) ")
_PREPOSITIONS = ("for", "on", "in", "at", "with", "without", "to", "from", "by", "after", "before", "during")
_POSSESSIVES = ("its", "their", "his")
_ELLIPSIS = re.compile(
    r"(?:(?:ok|okay|thanks|and|but|so)\W+)*(?:(?:what|how) about|same for|and)\s+"
    r"(?!(?:what|how|who|when|where|why|which|is|are|was|were|do|does|did|can|will|should|then)\b)(?P<new>.+?)\W*",
    re.IGNORECASE,
)

WordVectors = Callable[[Sequence[str]], Tensor]  # [words, width], each of length 1


class Query(NamedTuple):
    plain: str
    restated: str  # the same as `plain` where nothing was left out
    form: str | None = None

    @property
    def best_guess(self) -> str:
        """Restate pronouns and ellipses, which nearly always lean on the past. A short question often does not."""
        return self.restated if self.form in ("pronoun", "ellipsis") else self.plain


class Past(NamedTuple):
    """An utterance can lean on these parts of the conversation so far."""

    question: str = ""  # the previous one, as restated
    pick: Entry | None = None  # the last sentence that was picked
    declined: bool = False  # the previous question got no sentence
    topic: str = ""


def restate_last(
    utterances: Sequence[str], picks: Sequence[Entry | None], topic: str, word_vectors: WordVectors
) -> Query:
    """Restate the last utterance. Each earlier one has its pick, and may itself lean on those before it."""
    past = Past(topic=topic)
    for utterance, pick in zip(utterances[:-1], picks, strict=True):
        asked = restate(utterance, past, word_vectors)
        question = asked.best_guess if stems(asked.plain) else past.question
        past = Past(question, pick or past.pick, declined=pick is None, topic=topic)
    return restate(utterances[-1], past, word_vectors)


def restate(utterance: str, past: Past, word_vectors: WordVectors) -> Query:
    message = " ".join(utterance.split()[-3 * MAX_WORDS :])
    question = closing_question(message)
    plain = as_question(question)
    if question != message:
        return Query(plain, as_question(message), "preamble")
    ellipsis = _ELLIPSIS.fullmatch(question)
    if ellipsis and past.question and len(ellipsis["new"].split()) <= ELLIPSIS_WORDS and not _PRONOUN.search(question):
        return Query(plain, as_question(substitute(past.question, ellipsis["new"], word_vectors)), "ellipsis")
    pronoun = leaning_pronoun(plain)
    subject = current_subject(past, person=bool(pronoun and pronoun["person"]))
    if not subject or stems(subject) <= stems(plain):
        return Query(plain, plain)
    if pronoun:
        subject += "'s" if pronoun[0].lower() in _POSSESSIVES else ""
        return Query(plain, plain[: pronoun.start()] + subject + plain[pronoun.end() :], "pronoun")
    if len(content_words(plain)) <= SHORT_WORDS:
        return Query(plain, f"{subject}: {plain}", "short")
    return Query(plain, plain)


def closing_question(message: str) -> str:
    """Keep a short message whole. Of a long one, keep the last question, or else the last sentence."""
    if len(message.split()) <= PREAMBLE_WORDS:
        return message
    sentences = _SENTENCE_END.split(message)
    return next((sentence for sentence in reversed(sentences) if sentence.endswith("?")), sentences[-1])


def as_question(text: str) -> str:
    """Give the text a capital and a question mark, so that how people type changes no score."""
    text = " ".join(text.split()[-MAX_WORDS:]).rstrip("?!. ")
    return f"{text[:1].upper()}{text[1:]}?"


def leaning_pronoun(question: str) -> re.Match[str] | None:
    pronoun = _PRONOUN.search(question)
    if not pronoun or _LEANS_ON_NOTHING.search(question):
        return None
    *earlier_clauses, _ = _CLAUSE_END.split(question[: pronoun.start()])
    return None if len(content_words(" ".join(earlier_clauses))) > 1 else pronoun


def current_subject(past: Past, person: bool) -> str:
    """Return what the previous question and its answer both name or, failing that, what either does."""
    title, text = (past.pick.title, past.pick.text) if past.pick else (past.topic, "")
    asked = names(past.question) if person else content_words(past.question)
    in_title, in_text = ([word for word in asked if stem(word) in stems(part)] for part in (title, text))
    headings = title.replace(" > ", ": ").split(": ")  # outermost first, as in "Kettle > Care" or "Canada: Geography"
    heading = content_words(_SECTION_NUMBER.sub("", headings[0 if person else -1]))
    choices = (in_title, asked, heading) if past.declined else (in_title, in_text, heading, asked)
    return " ".join(next(filter(None, choices), [])[-SUBJECT_WORDS:])


def substitute(question: str, new: str, word_vectors: WordVectors) -> str:
    """Put `new` in place of the question's word or name that is most like it, or else of its last word."""
    question, opening = question.rstrip("?"), new.split()[0].lower()
    old_words = [word for word in content_words(question) if stem(word) not in stems(new)]
    new_words = [word for word in content_words(new) if stem(word) not in stems(question)]
    if not (old_words and new_words):
        return f"{question} {new}"
    old_names = names(question)
    similarity = (word_vectors(old_words) @ word_vectors(new_words).T).amax(1)
    if names(f"and {new}"):
        similarity += similarity.new_tensor([SIBLING_SIMILARITY * (word in old_names) for word in old_words])
    has_sibling = similarity.max() >= SIBLING_SIMILARITY
    if opening in _PREPOSITIONS and not has_sibling:
        return f"{question.rpartition(f' {opening} ')[0] or question} {new}"
    sibling = old_words[int(similarity.argmax()) if has_sibling else -1]
    name = "|".join(old_names) if sibling in old_names else sibling
    return re.sub(rf"\b(?:(?:{name}) )*{sibling}(?: (?:{name}))*\b", " ".join(new_words), question, count=1)


def describe_wording(query: Query, pool: Sequence[Entry]) -> Iterator[dict[str, float]]:
    """Yield each candidate's features. The words asked are the restated question's, and those said the user's own."""
    asked, said, named = stems(query.best_guess), stems(query.plain), set(map(stem, names(query.best_guess)))
    codes = {word for word in asked if not word.isalpha()}
    holders: Counter[str] = Counter()
    sections: dict[str, set[str]] = defaultdict(set)
    for entry in pool:
        held = (asked | said) & (_knowledge_stems(entry.title) | _knowledge_stems(entry.text))
        holders.update(held)
        sections[entry.title] |= held
    known, fall = set(holders), (1 - LEAST_WEIGHT) / math.log(len(pool) + 2)
    weights = {word: 1 - fall * math.log1p(holders[word]) for word in asked | said}

    def share(words: Set[str], found: Set[str]) -> float:
        # A set's order varies between runs, and only an exact sum does not.
        total = math.fsum(weights[word] for word in words)
        return math.fsum(weights[word] for word in words & found) / (total + LEAST_WEIGHT / 2)

    for entry in pool:
        title, text, section = _knowledge_stems(entry.title), _knowledge_stems(entry.text), sections[entry.title]
        held = (asked | said) & (title | text)
        yield {
            # Shares of the question's words, weighted by their rarity in the pool.
            "asked_found": share(asked, held),
            "said_found": share(said, held),
            "asked_in_text": share(asked, text),
            "said_in_text": share(said, text),
            "asked_in_section": share(asked, section),
            "title_named": len(asked & title) / max(len(title), 1),
            # Counts of what the candidate lacks.
            "said_missing": _missing(said, held),
            "names_missing": _missing(named, held),
            "codes_missing": _missing(codes, held),
            "asked_elsewhere": _missing(asked & known, held),  # and another candidate has
            "names_elsewhere": _missing(named & known, section),  # and only another section has
            # Counts of what the whole pool lacks.
            "said_unknown": _missing(said, known),
            "share_unknown": len(said - known) / max(len(said), 1),
            "names_unknown": _missing(named, known),
        }


def describe_asking(utterance: str, query: Query) -> dict[str, float]:
    """Return the features of the utterance. This file's opening describes the first four."""
    return {
        "has_pronoun": query.form == "pronoun",
        "is_ellipsis": query.form == "ellipsis",
        "is_short": query.form == "short",
        "has_preamble": query.form == "preamble",
        **kinds_of(query.plain),  # The extractor knows questions of fact, and little of the other kinds.
        "names_nothing": names_nothing(utterance),
        "length": min(len(stems(query.plain)) / LONG_QUESTION, 1) ** 0.5,
    }


def feature_group(name: str, example: dict[str, float]) -> Any:
    """Make the `NamedTuple` that holds a tensor for each of these features."""
    return NamedTuple(name, [(feature, Tensor) for feature in example])


Wording: Any = feature_group("Wording", next(describe_wording(Query("", ""), [NO_KNOWLEDGE_ENTRY])))
Asking: Any = feature_group("Asking", describe_asking("", Query("", "")))


class Read(NamedTuple):
    rough: RelativeScore  # by vectors and words, before any reading
    plain: RelativeScore  # the reranker's, for the question as it was put
    restated: RelativeScore  # and as it would stand alone
    is_extracted: Tensor  # The extractor read it too.
    span: Tensor  # the score of its best span
    span_margin: RelativeScore  # by which that span beats "no answer"


MAX_PAIR_TOKENS = 128
MAX_TEXT_CHARACTERS = 8 * MAX_PAIR_TOKENS  # generous, so that a huge text is cut before it is tokenized
MAX_ANSWER_TOKENS = 40


class Pair(NamedTuple):
    question: str
    heading: str
    text: str


def pair_of(question: str, entry: Entry) -> Pair:
    return Pair(question, entry.title and f"{entry.title[-MAX_PAIR_TOKENS:]}: ", entry.text[:MAX_TEXT_CHARACTERS])


class Reader:
    """Scores pairs with a frozen model, and remembers the scores, so that training reads a pair only once."""

    auto_class: Any
    count: int  # of its scores for each pair

    def __init__(self, name: str, revision: str | None, device: torch.device) -> None:
        self.tokenizer = load_tokenizer(name, split_special_tokens=True, revision=revision)
        self.model = load_pretrained(self.auto_class, name, use_safetensors=True, revision=revision)
        self.model.requires_grad_(False).to(device)
        self.remembered: dict[int, list[float]] = {}  # by a pair's hash, so that no user's text is kept
        self.lock = Lock()  # a tokenizer that truncates cannot be shared between threads

    @torch.no_grad()
    def __call__(self, pairs: Sequence[Pair]) -> list[list[float]]:
        with self.lock:
            if len(self.remembered) > REMEMBERED:
                self.remembered.clear()
            new = [pair for pair in dict.fromkeys(pairs) if hash(pair) not in self.remembered]
            new.sort(key=lambda pair: sum(map(len, pair)))
            size = CPU_CHUNK if self.model.device.type == "cpu" else GPU_CHUNK
            for start in range(0, len(new), size):
                chunk = new[start : start + size]
                self.remembered.update(zip(map(hash, chunk), self.read(chunk).tolist(), strict=True))
            return [self.remembered[hash(pair)] for pair in pairs]

    def tokenize(self, pairs: Sequence[Pair], **options: Any) -> Any:
        questions, passages = [pair.question for pair in pairs], [pair.heading + pair.text for pair in pairs]
        length = min(MAX_PAIR_TOKENS, self.model.config.max_position_embeddings)
        options |= {"padding": True, "truncation": True, "max_length": length, "return_tensors": "pt"}
        return self.tokenizer(questions, passages, **options).to(self.model.device)

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        raise NotImplementedError


class Reranker(Reader):
    """This cross-encoder judges whether the sentence is about what was asked."""

    auto_class, count = AutoModelForSequenceClassification, 1

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        return self.model(**self.tokenize(pairs)).logits[:, -1:]

    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """Return [words, width] vectors from its embedding table, in which near synonyms lie close."""
        table = self.model.get_input_embeddings().weight
        with self.lock:
            pieces = self.tokenizer(list(words), add_special_tokens=False).input_ids
        return normalize(torch.stack([table[ids].sum(0) for ids in pieces]), dim=-1)


class Extractor(Reader):
    """This SQuAD 2.0 model judges whether a span of the sentence answers, or it is only near the subject."""

    auto_class, count = AutoModelForQuestionAnswering, 2  # of the best span, and of having none

    def read(self, pairs: Sequence[Pair]) -> Tensor:
        inputs = self.tokenize(pairs, return_offsets_mapping=True)
        ends = inputs.pop("offset_mapping")[..., 1]
        in_passage = ends.new_tensor([[part == 1 for part in inputs.sequence_ids(row)] for row in range(len(pairs))])
        in_text = in_passage.bool() & (ends > ends.new_tensor([len(pair.heading) for pair in pairs])[:, None])
        output = self.model(**inputs)
        spans = output.start_logits[:, :, None] + output.end_logits[:, None]  # [pairs, first token, last token]
        allowed = (in_text[:, :, None] & in_text[:, None]).triu().tril(MAX_ANSWER_TOKENS)
        best = spans.where(allowed, spans.amin((1, 2), keepdim=True)).amax((1, 2))
        return torch.stack([best, spans[:, 0, 0]], 1)


@lru_cache(maxsize=8)
def load_reader(kind: type[Reader], name: str, revision: str | None, device: torch.device, speed_up: Any) -> Any:
    """Load a reader once, for every model in the process."""
    reader = kind(name, revision, device)
    if speed_up:
        speed_up(reader.model.base_model, reader.tokenizer)
    return reader


# Each place costs a reading, and half as many again answered no more questions over real manuals.
SHORTLIST = 16
ROUGH_MARGIN = 4  # What lies further behind the best rough score is not worth one.
BEST_IN_SECTION = 4  # So many under the last pick's title are read in any case, as are that pick and the next two.
EXTRACTED = 3  # The extractor costs four times as much as the reranker.

# Weights in the two untrained rankings, which choose what is read.
PREVIOUS_UTTERANCE_WEIGHT = 0.3
ROUGH_WEIGHT = 0.3
CURRENT_SECTION_BONUS = 2

RELEVANCE_UNIT, SPAN_UNIT = 5, 8  # These bring each feature to about unit scale.


class Readings(SituatedPools):
    """Adds to MIKe+'s features those that come from reading."""

    def __init__(
        self, dialogue: Dialogue, picks: Tensor, turns: Tensor, reranker: Reranker, extractor: Extractor
    ) -> None:
        super().__init__(dialogue, picks, turns)
        written, vectors = dialogue.batch.written, self.sentences.vectors
        picked = [None if pick == NO_KNOWLEDGE else written.sentences[pick] for pick in picks.tolist()]
        self.queries, asking, wording = [], [], []
        for turn, start, pool in zip(turns.tolist(), dialogue.window_starts(turns).tolist(), self.entries, strict=True):
            said = written.utterances[start : turn + 1]
            query = restate_last(said, picked[start:turn], written.topics[turn], reranker.word_vectors)
            self.queries.append(query)
            asking.append(describe_asking(said[-1], query))
            wording.append(list(describe_wording(query, pool)))
        self.asking = Asking(*(vectors.new_tensor([each[name] for each in asking]) for name in Asking._fields))
        words = Wording(*(self.table([each[name] for each in pool] for pool in wording) for name in Wording._fields))

        leans = (self.asking.has_pronoun + self.asking.is_ellipsis)[:, None]
        earlier = leans * dot(self.previous_utterance.vectors, vectors)
        rough = likeness(self.to_utterance.similarity + PREVIOUS_UTTERANCE_WEIGHT * earlier, words.asked_found)
        self.shortlisted = self.shortlist(rough)
        self.wording = map_features(lambda feature: feature * self.shortlisted, words)
        self.read = self.read_shortlist(rough, reranker, extractor)

    def shortlist(self, rough: Tensor) -> Tensor:
        near = self.real & (self.to_picks.repeats_last | self.to_picks.is_next | self.to_picks.is_next_but_one)
        near |= best_of(rough, self.situation.section.is_current & ~near, BEST_IN_SECTION)
        best = rough.masked_fill(~self.real, IMPOSSIBLE).amax(1, keepdim=True)
        return best_of(rough.masked_fill(near, torch.inf), near | self.real & (rough >= best - ROUGH_MARGIN), SHORTLIST)

    def read_shortlist(self, rough: Tensor, reranker: Reranker, extractor: Extractor) -> Read:
        [plain] = self.scores(reranker, self.shortlisted, [query.plain for query in self.queries])
        [restated] = self.scores(reranker, self.shortlisted, [query.restated for query in self.queries])
        may_lean = (self.asking.has_pronoun + self.asking.is_ellipsis + self.asking.is_short)[:, None]
        bonus = CURRENT_SECTION_BONUS * may_lean * self.situation.section.is_current
        extracted = best_of((plain + restated) / 2 + ROUGH_WEIGHT * rough + bonus, self.shortlisted, EXTRACTED)
        # The extractor gets a whole question, in as many of the user's own words as can be.
        whole = [query.restated if query.form == "ellipsis" else query.plain for query in self.queries]
        span, no_span = self.scores(extractor, extracted, whole)
        return Read(
            rough=relative(rough, self.real, RELEVANCE_UNIT),
            plain=relative(plain, self.shortlisted, RELEVANCE_UNIT),
            restated=relative(restated, self.shortlisted, RELEVANCE_UNIT),
            is_extracted=extracted,
            span=span / SPAN_UNIT,
            span_margin=relative(span - no_span, extracted, SPAN_UNIT),
        )

    def scores(self, reader: Reader, chosen: Tensor, questions: Sequence[str]) -> tuple[Tensor, ...]:
        """Return each of the reader's scores as [turns, candidates], with 0 where a candidate is not `chosen`."""
        pairs = [pair_of(questions[turn], self.entries[turn][place - 1]) for turn, place in chosen.nonzero().tolist()]
        scores = self.sentences.vectors.new_zeros(*chosen.shape, reader.count)
        scores[chosen] = scores.new_tensor(reader(pairs)).view(-1, reader.count)
        return scores.unbind(-1)


class UserSelector(nn.Module):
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
        self.relations = nn.ModuleDict({job: FeatureNetwork(self.Inputs) for job in ("ranking", "answering")})
        self.is_answerable = ZeroLinear(config.width, 1)

    def forward(self, pool: Readings) -> Tensor:
        inputs = self.Inputs(
            read=pool.read,
            wording=pool.wording,
            utterance=pool.to_utterance,
            asking=map_features(lambda feature: feature[:, None], pool.asking),
            context=pool.context,
            picks=pool.to_picks,
            situation=pool.situation,
        )
        ranking, answers = (self.relations[job](inputs) for job in ("ranking", "answering"))
        answers = answers + self.is_answerable(pool.utterance.vectors)
        return pick_or_decline(pool, pool.shortlisted, ranking, answers, pool.read.rough.behind_best)


class SystemSelector(nn.Module):
    class Inputs(NamedTuple):
        context: Context
        picks: ToPicks
        situation: Situation

    def __init__(self, config: MikeConfig) -> None:
        super().__init__()
        self.relations = FeatureNetwork(self.Inputs, in_pool=True)

    def forward(self, pool: SituatedPools) -> Tensor:
        inputs = self.Inputs(pool.context, pool.to_picks, pool.situation)
        return self.relations(inputs, pool.neighbours) + RULED_OUT * pool.to_picks.already_used


class Student(nn.Module):
    """The gate judges whether the utterance asks for something in particular."""

    class Inputs(NamedTuple):
        """Each is a [turns] feature of the utterance."""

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
        self.relations = FeatureNetwork(self.Inputs)
        self.head = ZeroLinear(config.width, 1)

    def forward(self, pool: Readings) -> Tensor:
        utterance, section = pool.utterance.vectors, pool.situation.section
        inputs = self.Inputs(
            asking=pool.asking,
            is_question=pool.is_question,
            length=pool.utterance.scaled_lengths,
            best_relevance=pool.read.plain.best[:, 0],
            best_span_margin=pool.read.span_margin.best[:, 0],
            best_similarity=pool.to_utterance.similarity.amax(1),
            best_wording=map_features(lambda feature: feature.amax(1), pool.wording),
            last_pick_similarity=(utterance * pool.last_pick).sum(-1),
            previous_reply_similarity=(utterance * pool.previous_reply.vectors).sum(-1),
            is_first_turn=pool.is_first,
            any_pick_yet=section.any_pick_yet[:, 0],
            after_decline=section.after_decline[:, 0],
            has_topic=pool.context.topic.has_topic[:, 0],
        )
        return self.relations(inputs) + UTTERANCE_GAIN * self.head(utterance).squeeze(-1)


class ReadingSelector(MikePlusSelector):
    parts = UserSelector, SystemSelector, Student, Teacher
    titles_in_sentences = True  # "It lasts two years" is found only through its title

    def __init__(self, config: MikeConfig) -> None:
        super().__init__(config)
        self.revisions = [pinned_revision(config, name) for name in self.downloads()]
        self.speed_up: Callable[..., None] | None = None  # `use_int8` sets it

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
        """Return the two readers, which are downloaded and loaded on first use."""
        parts = zip((Reranker, Extractor), self.downloads(), self.revisions, strict=True)
        reranker, extractor = (load_reader(*part, device, self.speed_up) for part in parts)
        return reranker, extractor

    def read(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> tuple:
        return (Readings(dialogue, picks, turns, *self.readers(turns.device)),)

    def looks_user_led(self, dialogue: Dialogue) -> Tensor:
        """A question such as "What next?" hands over the lead, and a bare "banned items" may well keep it."""
        hands_over = torch.tensor(list(map(names_nothing, dialogue.batch.written.utterances)))
        return dialogue.batch.questions.int().masked_fill(hands_over.to(dialogue.batch.questions), -1)
