"""The one place that decides what is said: small talk, going on, an answer, a hedge, or that nothing was found."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from modeling_mike.english import stems
from modeling_mike.selection import Thresholds

from . import overviews, replies
from .editions import withdrawn_files, years
from .excerpts import Chances, Excerpt, excerpt, next_step, onwards, other_entries, worth_showing
from .intents import Intent, Verdict, plain
from .ranking import Question, Rank, Ranking, Turn, last_pick
from .replies import Status
from .understanding import Interpreter, separate_questions

# In characters, what a reader takes in at a glance. An unsure reply's passages share theirs.
ANSWER_LENGTH, UNSURE_LENGTH, OPENING_LENGTH = 1000, 1600, 600
SHORT_REPLY = 100  # After a reply as short as this, "more" gets as little. After any other, a whole passage.
TERM_WORDS = 2
PICKS_TRIED = 4  # The best sentence need not lie in the best passage.
WORTH_OFFERING = 0.02  # the least share of the sentences' probability, for a second passage

_NO_COURTESY = (Intent.SUBJECTS, Intent.ACKNOWLEDGEMENT, Intent.COMPLAINT)
_WHICH_ONE = re.compile(
    r"(?:(?:ok|yes|show|open|me|the|number|passage) )*(?:(?P<first>first|1st|1)|second|2nd|2|other|last)"
    r"(?: (?:one|passage|please))*"
)
_ACROSS_ROWS = re.compile(
    r"\b(?:total|sum|average|altogether|how many|(?<!\bat )(?:most|least)"
    r"|(?:few|high|low|larg|small|bigg|cheap|long|short|old|new|lat)est)\b"
)
_NEXT = re.compile(r"\b(next|then|after|now)\b", re.IGNORECASE)
_COLUMN_NAME = re.compile(r"(?:^|; )[^:;]*: ")


class Decision(NamedTuple):
    status: Status
    excerpts: Sequence[Excerpt] = ()
    before: str = ""  # the assistant's own words, before the excerpts
    after: str = ""
    ranking: Ranking = Ranking([])


class Chat(NamedTuple):
    """All but the message itself."""

    history: Sequence[Turn] = ()
    topic: str = ""
    files: Collection[str] | None = None  # the only ones that may answer


class Policy:
    """Without `thresholds`, the model's probabilities count for nothing: its pick is the answer."""

    def __init__(
        self, interpreter: Interpreter, rank: Rank, classify: Callable[[str], Verdict], thresholds: Thresholds | None
    ) -> None:
        self.index, self.interpreter = interpreter.index, interpreter
        self.rank, self.classify, self.thresholds = rank, classify, thresholds

    def decide(self, message: str, chat: Chat) -> Decision:
        intent, sure = self.classify(message)
        chat = chat._replace(history=[turn for turn in chat.history if self.may_show(turn, chat.files)])
        if not self.index and intent not in replies.SMALL_TALK:
            return Decision("not_covered" if intent == Intent.QUESTION else "social", before=replies.NO_DOCUMENTS)
        if chosen := self.chosen_passage(message, chat):
            return self.noting_withdrawal(Decision("answered", [chosen]))

        message, named, unknown = self.interpreter.named_files(message)
        if allowed := [file for file in named if chat.files is None or file in chat.files]:
            chat = chat._replace(files=allowed)
        elif named:
            unknown = PurePath(named[0]).name
        decision = self.overview(message, chat) or self.by_intent(message, intent, sure, chat)
        if unknown and decision.status != "social":
            # It may be a file of the user's own that the question is about. But another file must not answer for it.
            status: Status = "unsure" if decision.excerpts else "not_covered"
            decision = decision._replace(status=status, after=replies.no_such_file(unknown))
        return self.noting_withdrawal(decision)

    def chosen_passage(self, message: str, chat: Chat) -> Excerpt | None:
        """For "the second one", after an unsure reply."""
        offered = chat.history[-1].offered if chat.history else ()
        if (choice := _WHICH_ONE.fullmatch(plain(message))) and len(offered) > (number := 0 if choice["first"] else 1):
            return excerpt(self.index, *offered[number])
        return None

    def may_show(self, turn: Turn, files: Collection[str] | None) -> bool:
        rows = chain(turn.shown, *turn.offered)
        return files is None or all(self.index.pieces[row]["source"] in files for row in rows)

    def by_intent(self, message: str, intent: Intent, sure: bool, chat: Chat) -> Decision:
        has_begun = last_pick(chat.history) is not None
        match intent:
            case Intent.QUESTION:
                return self.answer_each(separate_questions(message), chat)
            case Intent.MORE if sure and has_begun:
                return self.go_on(message, chat)
            case Intent.AGAIN if sure and chat.history:
                return self.say_again(chat.history[-1])
            case Intent.ACKNOWLEDGEMENT if has_begun or not message.strip():
                # "Done" may ask for the next step, and an empty message asks the model to lead.
                decision = self.answer(message, chat, leaving_out=_shown(chat.history))
                return decision if decision.status == "answered" else self.small_talk(intent, chat)
            case _ if sure:
                return self.small_talk(intent, chat)
        # A question that is taken for small talk is lost, so in doubt the model sees it first.
        decision = self.answer(message, chat)
        may_ask = intent in (Intent.MORE, Intent.AGAIN) or (intent in _NO_COURTESY and decision.status == "unsure")
        return decision if decision.status == "answered" or may_ask else self.small_talk(intent, chat)

    def small_talk(self, intent: Intent, chat: Chat) -> Decision:
        text = replies.SMALL_TALK.get(intent) or replies.introduction(self.index.subjects(chat.files))
        return Decision("social", before=text)

    def answer_each(self, questions: Sequence[str], chat: Chat) -> Decision:
        """The questions share the length of one reply, and a later one may refer to an earlier."""
        if len(questions) == 1:
            return self.answer(questions[0], chat)
        decisions = []
        for question in questions:
            decisions.append(self.answer(question, chat, length=ANSWER_LENGTH // len(questions) - 1))
            pick = next((each.pick for each in decisions[-1].excerpts), None)
            chat = chat._replace(history=[*chat.history, Turn(question, pick)])
        found = [decision for decision in decisions if decision.excerpts]
        if not found:
            return decisions[0]
        excerpts: list[Excerpt] = []
        for new in (decision.excerpts[0] for decision in found):
            for earlier in [each for each in excerpts if not set(each.rows).isdisjoint(new.rows)]:
                excerpts.remove(earlier)
                new = excerpt(self.index, earlier.pick, *earlier.rows, *new.rows)
            excerpts.append(new)
        status: Status = "answered" if all(decision.status == "answered" for decision in found) else "unsure"
        missed = [question for question, each in zip(questions, decisions, strict=True) if not each.excerpts]
        return Decision(status, excerpts, after=replies.nothing_on(missed), ranking=found[0].ranking)

    def answer(
        self, message: str, chat: Chat, length: int = ANSWER_LENGTH, leaving_out: Collection[int] = ()
    ) -> Decision:
        # Selectors learn not to repeat themselves, so a question that comes again is put as if it were new.
        history = [turn for turn in chat.history if leaving_out or plain(turn.utterance) != plain(message)]
        question = self.interpreter.question(message, history, chat.topic)._replace(leaving_out=leaving_out)
        decisions = []
        for files in self.editions(question.text, chat.files):
            decisions.append(self.judge(question, self.rank(question._replace(files=files), None), length))
            if decisions[-1].excerpts:
                return decisions[-1]
        return decisions[0]

    def editions(self, question: str, files: Collection[str] | None) -> list[Collection[str] | None]:
        """Where to look, in order: a withdrawn file answers only if it is asked for by its year, or no other does."""
        if not self.withdrawn:
            return [files]
        allowed = set(self.index.files if files is None else files)
        withdrawn = allowed & self.withdrawn.keys()
        asked_for = {file for file in withdrawn if self.withdrawn[file] & years(question)}
        return [*filter(None, [asked_for, allowed - withdrawn, withdrawn - asked_for])]

    def judge(self, question: Question, ranking: Ranking, length: int) -> Decision:
        chances = {candidate.row: candidate.score for candidate in ranking.candidates}
        rows = [row for row in chances if row is not None]
        declines = chances[None] >= self.thresholds.decline if self.thresholds else ranking.candidates[0].row is None
        if declines or not rows:
            nearest = replies.nothing_found(self.index.pieces[row]["title"] for row in rows)
            return Decision("not_covered", before=nearest, ranking=ranking)
        if not self.thresholds:
            return Decision("answered", [excerpt(self.index, rows[0])], ranking=ranking)

        unwanted = other_entries(self.index, question.text, rows[0]).union(question.leaving_out)
        best = self.best_excerpt(rows, chances, length, unwanted)
        is_doubtful = self.needs_other_rows(question.text, best) or self.has_half_the_term(question, best)
        if best.chance(chances) >= self.thresholds.answer and not is_doubtful:
            return Decision("answered", [best], ranking=ranking)

        def room(*picks: int) -> int:
            return UNSURE_LENGTH - len(replies.hedge([(self.index.cited(pick), "") for pick in picks]))

        others = [row for row in rows if set(excerpt(self.index, row).rows).isdisjoint(best.rows)]
        if not others or sum(chances[row] for row in others) < WORTH_OFFERING * (1 - chances[None]):
            return Decision("unsure", [best], ranking=ranking)
        second = self.best_excerpt(others, chances, room(best.pick, others[0]) - len(best.text), best.rows)
        return Decision("unsure", [best, second], ranking=ranking)

    def best_excerpt(self, rows: Sequence[int], chances: Chances, length: int, shown: Collection[int]) -> Excerpt:
        tried: list[Excerpt] = []
        for row in rows[:PICKS_TRIED]:
            around = worth_showing(self.index, row, chances, length, shown)
            if not any(each.pick in around.rows for each in tried):
                tried.append(around)
        return max(tried, key=lambda each: each.chance(chances))

    def needs_other_rows(self, question: str, shown: Excerpt) -> bool:
        """A row answers "Which had the most?" only if it says so, and "How many?" only if the question names it."""
        piece, asked = self.index.pieces[shown.pick], set(_ACROSS_ROWS.findall(plain(question)))
        if piece.get("kind") != "row" or not asked:
            return False
        is_named = not stems(question).isdisjoint(stems(_COLUMN_NAME.sub(" ", piece["text"])))
        return not (is_named and asked - {"how many"} <= set(plain(piece["text"]).split()))

    def has_half_the_term(self, question: Question, shown: Excerpt) -> bool:
        """A bare term, such as "study leave", names one thing. A passage on some other leave is only close."""
        asked = stems(question.text)
        if not len(asked) == len(question.text.split()) <= TERM_WORDS:
            return False
        title = self.index.for_selector(shown.pick)["title"]
        found = asked & stems(question.spellings.respell(f"{title} {shown.text}"))
        return bool(found) and found != asked

    def go_on(self, message: str, chat: Chat) -> Decision:
        """With what follows all that was shown, or else with what was skipped."""
        last = next(turn for turn in reversed(chat.history) if turn.pick is not None)
        assert last.pick is not None
        shown, document = _shown(chat.history), self.index.document_rows(last.pick)
        start = (_NEXT.search(message) and next_step(self.index, last.pick, shown)) or last.pick + 1
        ahead = range(start, document.stop)
        in_section = (row for row in self.index.section(last.pick) if row in document)
        first = next((row for row in chain(ahead, in_section, document) if row not in shown), None)
        if first is None:
            return Decision("not_covered", before=replies.ending(self.index.document(last.pick)[1]))
        length = sum(len(self.index.pieces[row]["text"]) for row in last.shown)
        more = onwards(self.index, first, length if length <= SHORT_REPLY else ANSWER_LENGTH, shown)
        ranking = self.rank(Question(message, chat.history, chat.topic), [row for row in more.rows if row not in shown])
        pick = next(candidate.row for candidate in ranking.candidates if candidate.row is not None)
        return Decision("answered", [more._replace(pick=pick)], ranking=ranking)

    def say_again(self, last: Turn) -> Decision:
        if last.offered:
            return Decision("unsure", [excerpt(self.index, *rows) for rows in last.offered])
        if last.pick is None:
            return Decision("not_covered", before=replies.NOTHING_FOUND)
        return Decision("answered", [excerpt(self.index, last.pick, *last.beside)])

    def overview(self, message: str, chat: Chat) -> Decision | None:
        """None if the message asks for none, or for one of something that has no heading."""
        subject = overviews.overview_subject(message) if self.index else None
        if subject is None:
            return None
        files, pick = list(self.index.files if chat.files is None else chat.files), last_pick(chat.history)
        current = None if pick is None else self.index.pieces[pick]["source"]
        if subject:
            rows = overviews.named_section(self.index, subject, sorted(files, key=lambda file: file != current))
        elif pick is not None and current in files:
            title = self.index.pieces[pick]["title"] if "section" in plain(message).split() else ""
            rows = overviews.rows_under(self.index, self.index.pieces[pick]["source"], title)
        elif len(files) == 1:
            rows = overviews.rows_under(self.index, files[0])
        else:
            return self.small_talk(Intent.SUBJECTS, chat)
        if not rows:
            return None
        opening = onwards(self.index, rows[0], OPENING_LENGTH)._replace(is_layout=True)
        return Decision("answered", [opening], after=replies.contents(overviews.headings(self.index, rows)))

    def noting_withdrawal(self, decision: Decision) -> Decision:
        sources = {self.index.pieces[each.pick]["source"] for each in decision.excerpts}
        return decision._replace(before=replies.WITHDRAWN) if sources & self.withdrawn.keys() else decision

    @cached_property
    def withdrawn(self) -> dict[str, set[str]]:
        return withdrawn_files(self.index)


def _shown(history: Sequence[Turn]) -> set[int]:
    return {row for turn in history for row in turn.shown}
