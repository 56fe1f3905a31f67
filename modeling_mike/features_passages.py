"""A turn's pool as passages, and the features that the passage selector reads beside MIKe+'s."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .batch import NO_KNOWLEDGE, Entry
from .english import has_pronoun, last_sentence, name_stems, stems
from .features_leading import read_ways
from .features_plus import NO_WORD, PoolFeatures, dot, gather_texts, likeness
from .reranker import Reading
from .selection import IMPOSSIBLE, Dialogue

PASSAGE_CHARACTERS, PASSAGE_SENTENCES = 700, 12
PASSAGES_READ, READ_WHEN_STEERED = 12, 3  # Reading fewer is faster, but makes more replies wrong.
LONGEST_GAP = 3  # between the positions in a passage. A sentence that a section repeats leaves a gap.

# Weights in the untrained score that chooses what is read.
PREVIOUS_UTTERANCE_WEIGHT = 0.3
CURRENT_SECTION_BONUS = 1.5

# Trained weights depend on these, which bring each feature to about unit scale.
ROUGH_UNIT, RELEVANCE_UNIT = 5, 3
FURTHEST_BEHIND = 2  # in those units
LONG_QUESTION = 6  # content words
LEAST_WEIGHT = 0.2  # of a word that every passage has; one that none has weighs 1
MOSTLY = 0.6  # A sentence counts as told once a reply has had this share of it.
MOST_MISSING = 3  # Further missing words say nothing new.

_DIGIT = re.compile(r"\d")
_SENTENCE_END = re.compile(r"""[.!?][)"']*$""")


class RelativeScore(NamedTuple):
    """A score, and how it compares with the turn's other scored candidates. All but `best` are 0 for the unscored."""

    score: Tensor
    behind_best: Tensor
    best: Tensor
    share: Tensor  # of a softmax


class CurrentSection(NamedTuple):
    is_current: Tensor  # under the last pick's title, or before any pick under the topic's
    same_outermost_title: Tensor
    any_pick_yet: Tensor
    after_decline: Tensor
    share_told: Tensor  # of its words, by the previous reply


class ToFurthestPick(NamedTuple):
    """To the furthest pick in the candidate's document, where leading goes on after an interruption."""

    is_begun: Tensor
    is_furthest: Tensor
    is_next: Tensor
    is_next_but_one: Tensor
    nearness_after: Tensor


class Shape(NamedTuple):
    has_digit: Tensor
    is_sentence: Tensor  # and not a scrap, such as an item of a list


class Situation(NamedTuple):
    """What both selectors read."""

    section: CurrentSection
    progress: ToFurthestPick
    shape: Shape


class Told(NamedTuple):
    """The share of a candidate's words, by rarity, that a reply had. One often says more than its pick."""

    share: Tensor
    share_of_previous: Tensor  # sentence in its document
    share_of_next: Tensor
    furthest: ToFurthestPick  # with the sentences that were mostly told counted as picks


class Answers(NamedTuple):
    last: Told
    any: Told


class Relevance(NamedTuple):
    rough: RelativeScore  # the sentence's, by vectors and words
    passage_rough: RelativeScore  # that of its passage's best sentence
    passage_similarity: Tensor  # of the utterance with the mean of the passage's vectors
    passage: RelativeScore  # the reranker's, for its passage
    lead: Tensor  # of the best passage over the second best
    section_share: Tensor  # of the reranker's probability, in all passages of its title
    sentence: Tensor  # the reranker's, for the sentence
    share_of_passage: Tensor
    opens_passage: Tensor
    passage_opens_section: Tensor
    passage_size: Tensor


class Coverage(NamedTuple):
    """Which of the utterance's words a candidate has, and which it lacks.

    A reranker finds the line for error E4100 a fine answer about E4104, and the Amazon's length one about the Nile.
    What gives such near misses away is a word that is missing. Words count by their rarity among the pool's passages.
    """

    in_sentence: Tensor
    in_passage: Tensor  # or in its title, as in all that follow
    in_title: Tensor
    title_named: Tensor  # the share of the title's words that the utterance has
    previous_in_passage: Tensor  # of the previous utterance's words
    missing: Tensor
    missing_but_elsewhere: Tensor  # another passage has them
    names_missing: Tensor
    names_missing_in_sentence: Tensor
    previous_names_missing: Tensor
    codes_missing_in_sentence: Tensor
    has_all_codes: Tensor  # in the sentence, and the utterance has some
    has_all_names: Tensor
    unknown: Tensor  # no passage has them
    share_unknown: Tensor
    names_unknown: Tensor
    heading_named: Tensor  # the share of the title's last heading that the utterance has
    whole_heading_named: Tensor  # if it has all of that heading, the share of the utterance that this is


class Form(NamedTuple):
    """Of the utterance; [turns] each."""

    length: Tensor
    has_content: Tensor  # unlike "OK, what's next?"
    closing_length: Tensor  # of its last sentence, which in "I added the eggs. What now?" has no content
    has_pronoun: Tensor


def passage_starts(lengths: Iterable[int]) -> Iterator[bool]:
    """For consecutive sentences under one title, given by their lengths: does each start a passage?"""
    characters, count = 0, PASSAGE_SENTENCES
    for length in lengths:
        if starts := count == PASSAGE_SENTENCES or characters + length > PASSAGE_CHARACTERS:
            characters = count = 0
        characters, count = characters + length + 1, count + 1
        yield starts


def group_passages(pool: Sequence[Entry]) -> list[list[int]]:
    """Return each passage as indices into the pool. An untitled sentence is a passage of its own."""
    runs: list[list[int]] = []
    for index in sorted(
        range(len(pool)), key=lambda index: (pool[index].title, pool[index].position, pool[index].text)
    ):
        entry, last = pool[index], pool[runs[-1][-1]] if runs else None
        if last and entry.title and entry.title == last.title and entry.position - last.position <= LONGEST_GAP:
            runs[-1].append(index)
        else:
            runs.append([index])
    passages: list[list[int]] = []
    for run in runs:
        for index, starts in zip(run, passage_starts(len(pool[index].text) for index in run), strict=True):
            passages.append([index]) if starts else passages[-1].append(index)
    return passages


def relative(scores: Tensor, among: Tensor, unit: float) -> RelativeScore:
    masked = scores.masked_fill(~among, IMPOSSIBLE)
    best = masked.amax(1, keepdim=True) * among.any(1, keepdim=True)
    return RelativeScore(
        score=scores / unit * among,
        behind_best=((scores - best) / unit).clamp(min=-FURTHEST_BEHIND) * among,
        best=best / unit,
        share=masked.softmax(1) * among,
    )


def best_of(scores: Tensor, among: Tensor, count: int) -> Tensor:
    """[turns, candidates] marks each turn's `count` best."""
    places = scores.masked_fill(~among, IMPOSSIBLE).argsort(dim=1, descending=True, stable=True)[:, :count]
    return torch.zeros_like(among).scatter(1, places, True) & among


def outermost(title: str) -> str:
    """The first heading of "Kettle > Care" or "Canada: Geography"."""
    return title.replace(" > ", ": ").partition(": ")[0]


class SituatedPools(PoolFeatures):
    """MIKe+'s features, and where the conversation stands. A declined question leaves its subject as it was."""

    def __init__(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> None:
        self.earlier, in_window = dialogue.earlier(turns, dialogue.window)
        self.picked = picks[self.earlier] * in_window  # [turns, window], the newest first
        self.is_answer = self.picked != NO_KNOWLEDGE
        self.last_picks = self.picked.gather(1, self.is_answer.byte().argmax(1, keepdim=True)).squeeze(1)
        super().__init__(dialogue, picks, turns, self.last_picks)
        sentences = dialogue.batch.written.sentences
        self.entries = [[sentences[row] for row in rows if row != NO_KNOWLEDGE] for rows in self.rows.tolist()]
        self.last_titles = [sentences[pick].title for pick in self.last_picks.tolist()]
        self.situation = Situation(
            section=self.to_current_section(after_decline=(picks[turns - 1] == NO_KNOWLEDGE) & ~self.is_first),
            progress=self.to_furthest(dialogue, self.picked),
            shape=Shape(
                has_digit=self.table([bool(_DIGIT.search(e.text)) for e in pool] for pool in self.entries),
                is_sentence=self.table([bool(_SENTENCE_END.search(e.text)) for e in pool] for pool in self.entries),
            ),
        )

    def table(self, rows: Iterable[Sequence[float]]) -> Tensor:
        """[turns, candidates] from a value for each real candidate."""
        width = self.rows.shape[1]
        return self.sentences.vectors.new_tensor([[0, *row, *[0] * (width - 1 - len(row))] for row in rows])

    def to_current_section(self, after_decline: Tensor) -> CurrentSection:
        any_pick = (self.last_picks != NO_KNOWLEDGE)[:, None]
        told = self.shared(self.previous_reply, self.sentences, (self.previous_reply.words != NO_WORD).float())
        return CurrentSection(
            is_current=self.to_picks.same_document.where(any_pick, self.in_topic),
            same_outermost_title=self.table(
                [bool(subject) and outermost(entry.title) == subject for entry in pool]
                for subject, pool in zip(map(outermost, self.last_titles), self.entries, strict=True)
            ),
            any_pick_yet=any_pick,
            after_decline=after_decline[:, None],
            share_told=told / self.sentences.lengths.clamp(min=1),
        )

    def to_furthest(self, dialogue: Dialogue, rows: Tensor) -> ToFurthestPick:
        """Compare each candidate with the furthest of its turn's `rows` [turns, any] that its document holds."""
        batch = dialogue.batch
        ends = rows.new_zeros(len(rows), len(batch.titles))  # of each document, with the untitled first
        ends = ends.scatter_reduce(1, batch.documents[rows] + 1, batch.positions[rows] + 1, "amax")
        ends = ends.gather(1, self.documents + 1) * self.titled
        is_begun = ends > 0
        step = (self.positions + 1 - ends) * is_begun
        return ToFurthestPick(
            is_begun=is_begun,
            is_furthest=is_begun & (step == 0),
            is_next=step == 1,
            is_next_but_one=step == 2,
            nearness_after=(step > 0) * step.clamp(min=1).rsqrt(),
        )


class Passages(SituatedPools):
    """The pools, grouped into passages. Tensors are [turns, candidates]; a passage's value stands at each sentence."""

    def __init__(self, dialogue: Dialogue, picks: Tensor, turns: Tensor) -> None:
        super().__init__(dialogue, picks, turns)
        written, self.ways = dialogue.batch.written, read_ways(dialogue.batch, turns)
        windows = zip(dialogue.window_starts(turns).tolist(), turns.tolist(), strict=True)
        self.said = [written.utterances[start : turn + 1][::-1] for start, turn in windows]  # the newest first
        self.topics = [written.topics[turn] for turn in turns.tolist()]
        self.members: list[dict[int, list[int]]] = []  # each passage's places, by the first of them
        openers = torch.zeros(self.rows.shape, dtype=torch.long)
        for turn, pool in enumerate(self.entries):
            self.members.append({group[0] + 1: [index + 1 for index in group] for group in group_passages(pool)})
            for opener, places in self.members[-1].items():
                openers[turn, places] = opener
        self.openers = openers.to(turns.device)
        self.is_opener = self.real & (self.openers == torch.arange(openers.shape[1], device=turns.device))

        earlier = dot(self.previous_utterance.vectors, self.sentences.vectors)
        similarity = self.to_utterance.similarity + PREVIOUS_UTTERANCE_WEIGHT * earlier
        self.rough = likeness(similarity, self.to_utterance.overlap)
        self.passage_rough = self.over_passage(self.rough, "amax")
        self.promise = self.passage_rough + CURRENT_SECTION_BONUS * self.situation.section.is_current
        self.answers = self.to_answers(dialogue)

    def to_answers(self, dialogue: Dialogue) -> Answers:
        batch, words, is_answer = dialogue.batch, self.sentences.words, self.is_answer
        replies = gather_texts(dialogue.replies, batch.replies, batch.query_prefix_length, self.earlier, is_answer)
        holders = self.frequencies.gather(1, words.flatten(1)).view_as(words)
        is_own = (words != NO_WORD) & (words[..., None] != self.titles.words[:, :, None]).all(-1)  # not its title's
        weights = normalize(is_own / holders.sqrt(), p=1, dim=-1)
        shares = weights.new_zeros(*is_answer.shape, words.shape[1])
        for turn, reply in is_answer.nonzero().tolist():
            shares[turn, reply] = (weights[turn] * torch.isin(words[turn], replies.words[turn, reply])).sum(-1)

        def told(counted: Tensor) -> Told:
            share = (shares * counted[..., None]).amax(1)
            before, after = (share.gather(1, side.places) * side.exists for side in self.neighbours)
            rows = torch.cat([self.picked * counted, self.rows * (share > MOSTLY)], 1)
            return Told(share, before, after, self.to_furthest(dialogue, rows))

        return Answers(last=told(is_answer & (is_answer.cumsum(1) == 1)), any=told(is_answer))

    def over_passage(self, values: Tensor, reduce: str) -> Tensor:
        reduced = torch.zeros_like(values).scatter_reduce(1, self.openers, values, reduce, include_self=False)
        return reduced.gather(1, self.openers)

    def shortlist(self, count: int) -> Tensor:
        """Mark the openers of the `count` passages that are most worth reading."""
        goes_on = self.over_passage((self.to_picks.repeats_last | self.to_picks.is_next).float(), "amax")
        return best_of(self.promise - IMPOSSIBLE * goes_on, self.is_opener, count)

    def readings(self, chosen: Tensor, earlier_turns: int) -> list[Reading]:
        """Return the readings of the passages whose openers are `chosen`, in order."""
        readings = []
        for turn, opener in chosen.nonzero().tolist():
            utterance, *earlier = self.said[turn][: 1 + earlier_turns]
            entries = [self.entries[turn][place - 1] for place in self.members[turn][opener]]
            subject = (earlier_turns and self.last_titles[turn]) or self.topics[turn]
            readings.append(
                Reading(utterance, tuple(earlier), subject, entries[0].title, tuple(e.text for e in entries))
            )
        return readings

    def spread(self, chosen: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Give each candidate its passage's logit and its own, from those readings' `logits`, joined in one row."""
        sources = torch.zeros(2, *chosen.shape, dtype=torch.long)
        start = 1
        for turn, opener in chosen.nonzero().tolist():
            places = self.members[turn][opener]
            sources[0, turn, places], sources[1, turn, places] = start, start + 1 + torch.arange(len(places))
            start += 1 + len(places)
        passages, sentences = torch.cat([logits.new_zeros(1), logits])[sources.to(logits.device)]
        return passages, sentences

    def within_passage(self, logits: Tensor) -> Tensor:
        """A log-softmax over each passage's sentences."""
        shifted = logits - self.over_passage(logits.detach(), "amax")
        return shifted - self.over_passage(shifted.exp(), "sum").log()


class ReadPassages(NamedTuple):
    """What the reranker's scores add to the pools' features."""

    is_read: Tensor
    passage_logits: Tensor
    sentence_log_probs: Tensor  # within the passage
    relevance: Relevance
    coverage: Coverage
    form: Form


def describe(pools: Passages, chosen: Tensor, logits: Tensor) -> ReadPassages:
    passages, sentences = pools.spread(chosen, logits)
    is_read, within = chosen.gather(1, pools.openers), pools.within_passage(sentences)

    def by_passage(scores: Tensor, unit: float) -> RelativeScore:
        own = relative(scores, chosen, unit)
        return RelativeScore(*(part.expand_as(scores).gather(1, pools.openers) for part in own))

    passage = by_passage(passages, RELEVANCE_UNIT)
    runner_up = passage.behind_best.where(chosen & ~best_of(passages, chosen, 1), -FURTHEST_BEHIND).amax(1, True)
    titles = pools.documents + 1
    by_title = within.new_zeros(len(titles), int(titles.max()) + 1).scatter_add(1, titles, passage.share * chosen)
    vectors = pools.sentences.vectors
    sums = torch.zeros_like(vectors).scatter_add(1, pools.openers[..., None].expand_as(vectors), vectors)
    relevance = Relevance(
        rough=relative(pools.rough, pools.real, ROUGH_UNIT),
        passage_rough=by_passage(pools.passage_rough, ROUGH_UNIT),
        passage_similarity=dot(pools.utterance.vectors, normalize(sums, dim=-1)).gather(1, pools.openers),
        passage=passage,
        lead=-runner_up,
        section_share=by_title.gather(1, titles).where(pools.titled, passage.share),
        sentence=(within / RELEVANCE_UNIT).clamp(min=-FURTHEST_BEHIND),
        share_of_passage=within.exp(),
        opens_passage=pools.is_opener,
        passage_opens_section=pools.context.place.is_opening.gather(1, pools.openers),
        passage_size=pools.over_passage(torch.ones_like(within), "sum").log() / math.log(PASSAGE_SENTENCES),
    )
    blank = [0.0] * len(Coverage._fields)
    rows = [[blank] * chosen.shape[1] for _ in pools.entries]
    for turn, marks in enumerate(chosen.tolist()):
        words = PoolWords(pools.said[turn], pools.entries[turn], pools.members[turn])
        for opener in (opener for opener in pools.members[turn] if marks[opener]):
            for place, values in words.coverage(opener):
                rows[turn][place] = values
    counts = within.new_tensor([len(stems(said[0])) for said in pools.said])
    closing = within.new_tensor([len(stems(last_sentence(said[0]))) for said in pools.said])
    form = Form(
        length=(counts / LONG_QUESTION).clamp(max=1).sqrt(),
        has_content=counts > 0,
        closing_length=(closing / LONG_QUESTION).clamp(max=1).sqrt(),
        has_pronoun=within.new_tensor([has_pronoun(said[0]) for said in pools.said]),
    )
    return ReadPassages(is_read, passages, within, relevance, Coverage(*within.new_tensor(rows).unbind(-1)), form)


_knowledge_stems = lru_cache(maxsize=2**15)(stems)


class PoolWords:
    """One turn's words, and its pool's."""

    def __init__(self, said: Sequence[str], entries: Sequence[Entry], members: dict[int, list[int]]) -> None:
        utterance, previous, *_ = *said, ""
        self.asked, self.names = stems(utterance), name_stems(utterance)
        self.previous, self.previous_names = stems(previous), name_stems(previous)
        self.entries, self.members = entries, members
        wanted = self.asked | self.previous
        self.in_text = [wanted & _knowledge_stems(entry.text) for entry in entries]
        self.in_passage = {
            opener: (wanted & _knowledge_stems(entries[opener - 1].title)).union(*(self.in_text[p - 1] for p in places))
            for opener, places in members.items()
        }
        holders = Counter(word for held in self.in_passage.values() for word in held)
        self.known = set(holders)
        fall = (1 - LEAST_WEIGHT) / math.log(len(members) + 2)
        self.weights = {word: 1 - fall * math.log1p(holders[word]) for word in wanted}

    def coverage(self, opener: int) -> Iterator[tuple[int, list[float]]]:
        """The place of each of a passage's sentences, with the fields of `Coverage`."""
        asked, passage, title = self.asked, self.in_passage[opener], _knowledge_stems(self.entries[opener - 1].title)
        codes = {word for word in asked if not word.isalpha()}
        heading = _knowledge_stems(self.entries[opener - 1].title.rpartition(" > ")[2])
        shared = {
            "in_passage": self.share(asked, passage),
            "in_title": self.share(asked, title),
            "title_named": len(asked & title) / max(len(title), 1),
            "previous_in_passage": self.share(self.previous, passage),
            "missing": _missing(asked, passage),
            "missing_but_elsewhere": _missing(asked & self.known, passage),
            "names_missing": _missing(self.names, passage),
            "previous_names_missing": _missing(self.previous_names, passage),
            "unknown": _missing(asked, self.known),
            "share_unknown": len(asked - self.known) / max(len(asked), 1),
            "names_unknown": _missing(self.names, self.known),
            "heading_named": len(asked & heading) / max(len(heading), 1),
            "whole_heading_named": (heading <= asked) * len(heading) / max(len(asked), 1),
        }
        for place in self.members[opener]:
            text = self.in_text[place - 1]
            values = shared | {
                "in_sentence": self.share(asked, text),
                "names_missing_in_sentence": _missing(self.names, text | title),
                "codes_missing_in_sentence": _missing(codes, text | title),
                "has_all_codes": bool(codes) and codes <= text | title,
                "has_all_names": bool(self.names) and self.names <= passage,
            }
            yield place, [values[name] for name in Coverage._fields]

    def share(self, words: Set[str], found: Set[str]) -> float:
        # A set's order varies between runs, and only an exact sum does not.
        total = math.fsum(self.weights[word] for word in words)
        return math.fsum(self.weights[word] for word in words & found) / (total + LEAST_WEIGHT / 2)


def _missing(words: Set[str], found: Set[str]) -> float:
    return math.sqrt(min(len(words - found), MOST_MISSING))
