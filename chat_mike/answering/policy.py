"""The one place that decides what is said: small talk, a step, an answer, a hedge, or that nothing was found.

The model's ranking decides. A rule here may make a reply less sure, or add to it, and nothing else.
"""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

from modeling_mike.features_leading import Move
from modeling_mike.selection import Thresholds

from . import doubts, overviews, replies
from .excerpts import ANSWER_LENGTH, Chances, Excerpt, best_excerpt, excerpt, onwards, whole_passages
from .intents import Intent, Verdict, plain
from .leading import place_of, read_on, shown_rows, step_label
from .procedures import Place, is_called_steps, named_step, procedure_for, rows_about, step_excerpt
from .ranking import Question, Ranker, Ranking, Turn, last_pick
from .replies import Status
from .understanding import Interpreter, separate_questions

UNSURE_LENGTH, OPENING_LENGTH = 1600, 600  # characters. An unsure reply's passages share theirs.
WORTH_OFFERING = 0.02  # the least share of the sentences' probability, for a further passage
LIKELY = 0.2  # the least probability of a procedure, or of its first step, for a walk to start
CLEARLY_AHEAD = 0.6  # that procedure's least share among all procedures
MOST_OFFERED, PASSAGES_JUDGED = 3, 8

_NO_COURTESY = (Intent.SUBJECTS, Intent.COMPLAINT)
_WHICH_ONE = re.compile(
    r"(?:(?:ok|yes|show|open|me|the|number|passage) )*(?:(first|1st|1)|(second|2nd|2|other)|(third|3rd|3)|last)"
    r"(?: (?:one|passage|please))*"
)

# It gets the question, the history and some passages. It gives the place of the one that answers, or why it failed.
Judge = Callable[[str, Sequence[Turn], Sequence[Excerpt]], tuple[int | None, str | None]]


class Decision(NamedTuple):
    status: Status
    excerpts: Sequence[Excerpt] = ()
    before: str = ""  # the assistant's own words, before the excerpts
    after: str = ""
    ranking: Ranking = Ranking([])
    place: Place | None = None  # of the step that it shows, or of the last if it ends a walk
    notice: str | None = None


class Chat(NamedTuple):
    """All that the policy knows but the message itself."""

    history: Sequence[Turn] = ()
    topic: str = ""
    files: Collection[str] | None = None  # the only ones that may answer
    judge: Judge | None = None


class Policy:
    """Decides on a reply. Without `thresholds`, the model's probabilities count for nothing: its pick is the answer."""

    def __init__(
        self,
        interpreter: Interpreter,
        ranker: Ranker,
        classify: Callable[[str], Verdict],
        thresholds: Thresholds | None,
    ) -> None:
        self.index, self.interpreter = interpreter.index, interpreter
        self.ranker, self.classify, self.thresholds = ranker, classify, thresholds

    def decide(self, message: str, chat: Chat) -> Decision:
        intent, sure = self.classify(message)
        chat = chat._replace(history=[turn for turn in chat.history if self.may_show(turn, chat.files)])
        if not self.index and intent not in replies.SMALL_TALK:
            return Decision(
                "not_covered" if intent == Intent.QUESTION and message.strip() else "social",
                before=replies.NO_DOCUMENTS,
            )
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
            decision = decision._replace(status=status, before="", after=replies.no_such_file(unknown), place=None)
        return self.noting_withdrawal(decision)

    def chosen_passage(self, message: str, chat: Chat) -> Excerpt | None:
        """Open the passage that "the second one" means, after an unsure reply."""
        offered = chat.history[-1].offered if chat.history else ()
        choice = _WHICH_ONE.fullmatch(plain(message))
        number = choice and (choice.lastindex or max(len(offered), 2))
        return excerpt(self.index, *offered[number - 1]) if number and number <= len(offered) else None

    def may_show(self, turn: Turn, files: Collection[str] | None) -> bool:
        rows = chain(turn.shown, turn.place.rows if turn.place else (), *turn.offered)
        return files is None or all(self.index.pieces[row]["source"] in files for row in rows)

    def by_intent(self, message: str, intent: Intent, sure: bool, chat: Chat) -> Decision:
        move, place = self.ranker.move(message), place_of(chat.history)
        steers = move not in (None, Move.ASKS, Move.CHATS)
        if chat.history and (move == Move.AGAIN or (intent == Intent.AGAIN and sure and not steers)):
            return self.say_again(chat.history[-1])
        if intent == Intent.QUESTION and move in (None, Move.ASKS):
            return self.answer_each(separate_questions(message), move, chat)
        # In a walk, "great" hands over the lead.
        if sure and intent != Intent.QUESTION and not (steers and (place or intent == Intent.COMPLAINT)):
            return self.small_talk(intent, chat)
        # A question that is taken for small talk is lost, so in doubt the model sees it first.
        is_chat = move == Move.ACKNOWLEDGES or (intent != Intent.QUESTION and not steers)
        decision = self.answer(message, move, chat._replace(judge=None) if is_chat or move == Move.CHATS else chat)
        is_chat |= move == Move.CHATS and bool(not decision.excerpts or (place and place.is_walk))
        may_ask = intent == Intent.AGAIN or (intent in _NO_COURTESY and decision.status == "unsure")
        if not is_chat or may_ask or decision.status == "answered" or decision.place:
            return decision
        return self.small_talk(intent, chat)

    def small_talk(self, intent: Intent, chat: Chat) -> Decision:
        if intent == Intent.QUESTION:
            return Decision("social", before=replies.READY)
        text = replies.SMALL_TALK.get(intent) or replies.introduction(self.index.subjects(chat.files))
        return Decision("social", before=text)

    def answer_each(self, questions: Sequence[str], move: Move | None, chat: Chat) -> Decision:
        """Answer a message's questions. They share the length of one reply, and a later one may refer to an earlier."""
        if len(questions) == 1:
            return self.answer(questions[0], move, chat)
        decisions = []
        for question in questions:
            decisions.append(self.answer(question, move, chat, length=ANSWER_LENGTH // len(questions) - 1))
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
        after = " ".join(filter(None, [*(each.after for each in found), replies.nothing_on(missed)]))
        notice = next((each.notice for each in decisions if each.notice), None)
        return Decision(status, excerpts, after=after, ranking=found[0].ranking, notice=notice)

    def answer(self, message: str, move: Move | None, chat: Chat, length: int = ANSWER_LENGTH) -> Decision:
        """Put one message to the model. Its gate says who leads, and that side's selector says where to."""
        question = self.interpreter.question(message, chat.history, chat.topic, move)._replace(files=chat.files)
        ranking = self.ranker(question)
        way = max(ranking.candidates, key=lambda each: each.system_score or 0).row
        system_leads = move and ranking.p_user is not None and ranking.p_user < 0.5
        in_walk = (place := place_of(chat.history)) and place.is_walk
        if system_leads and (way is not None or in_walk or move not in (Move.ASKS, Move.STARTS)):
            decision = self.lead(question, way, chat)
        else:
            decision = self.follow(question, ranking, chat, length)
        after = " ".join(filter(None, [decision.after, replies.showing(question.corrected) * bool(decision.excerpts)]))
        return decision._replace(ranking=ranking, after=after)

    def lead(self, question: Question, row: int | None, chat: Chat) -> Decision:
        """Go on to the system selector's pick. Its "no knowledge" is the end of the procedure, or of the subject."""
        place, pick = place_of(chat.history), last_pick(chat.history)
        if row is not None:
            return self.step_at(place, row) or Decision("answered", [read_on(self.index, chat.history, row)])
        if place and place.step == len(place.steps) - 1 and (place.is_walk or question.move == Move.NEXT):
            return Decision("not_covered", before=replies.LAST_STEP, place=place._replace(is_walk=False))
        if pick is None or question.move == Move.ACKNOWLEDGES:
            return Decision("social", before=replies.READY)
        subject = self.index.document(pick)[1] if question.move == Move.MORE else self.index.pieces[pick]["title"]
        return Decision("not_covered", before=replies.ending(subject))

    def follow(self, question: Question, ranking: Ranking, chat: Chat, length: int) -> Decision:
        """Give what the user asked for, or hedge, or say that nothing was found."""
        pick = ranking.candidates[0].row
        is_for_step = question.move in (Move.THIS_STEP, Move.BACK, Move.JUMPS)
        if is_for_step and (step := self.step_at(place_of(chat.history), pick)):
            return step
        chances = doubts.with_copies_as_one(self.index, {each.row: each.score for each in ranking.candidates})
        rows = [row for row in chances if row is not None]
        if question.move == Move.STARTS and (step := self.start(question, chances)):
            return step
        if question.move == Move.STUCK:  # Saying the same steps again is no help.
            is_repeated = rows and rows[0] in shown_rows(chat.history) and procedure_for(self.index, rows[0])
            if not rows or is_repeated or self.declines(chances):
                return Decision("not_covered", before=replies.NO_TROUBLESHOOTING)
        elif chat.judge and rows:
            passages = whole_passages(self.index, rows, length)[:PASSAGES_JUDGED]
            chosen, notice = chat.judge(question.text, chat.history, passages)
            if notice:
                return self.follow(question, ranking, chat._replace(judge=None), length)._replace(notice=notice)
            if chosen is None:
                return self.nothing_found(rows)
            is_doubtful = doubts.about(self.index, question, passages[chosen])
            return Decision("unsure" if is_doubtful else "answered", [passages[chosen]])

        is_foreign = bool(rows) and self.interpreter.is_foreign(rows[0])  # Then even "nothing found" is a guess.
        if not rows or (self.declines(chances) and not is_foreign):
            return self.nothing_found(rows)
        best = best_excerpt(self.index, rows, chances, length) if self.thresholds else excerpt(self.index, rows[0])
        decision = (question.move and self.from_its_start(best, chances, length)) or Decision("answered", [best])
        if doubts.has_twin(self.index, best.pick, rows) and not decision.place:
            decision = decision._replace(after=replies.under(self.index.heading(best.pick)))
        rival = doubts.rival(self.index, best, chances, self.interpreter.withdrawn) if self.thresholds else None
        is_doubtful = is_foreign or rival is not None or doubts.about(self.index, question, decision.excerpts[0])
        if not is_doubtful and (decision.place or self.is_sure(decision.excerpts[0].chance(chances))):
            return decision
        return self.hedge(best, [row for row in rows if rival in (None, row)], chances)

    def declines(self, chances: Chances) -> bool:
        return chances[None] >= self.thresholds.decline if self.thresholds else next(iter(chances)) is None

    def is_sure(self, chance: float) -> bool:
        return not self.thresholds or chance >= self.thresholds.answer

    def nothing_found(self, rows: Sequence[int]) -> Decision:
        return Decision("not_covered", before=replies.nothing_found(self.index.pieces[row]["title"] for row in rows))

    def hedge(self, best: Excerpt, rows: Sequence[int], chances: Chances) -> Decision:
        """Offer the best excerpt, and the next likeliest others for as long as they fit."""
        offered = [best]
        while len(offered) < MOST_OFFERED:
            shown = {row for each in offered for row in each.rows}
            rows = [row for row in rows if shown.isdisjoint(self.index.shown_with(row))]
            if not rows or sum(chances[row] for row in rows) < WORTH_OFFERING * (1 - chances[None]):
                break
            cited = [(self.index.cited(each.pick), each.text) for each in offered]
            room = UNSURE_LENGTH - len(replies.hedge([*cited, (self.index.cited(rows[0]), "")]))
            other = best_excerpt(self.index, rows, chances, room, shown)
            if len(other.text) > room and len(offered) > 1:
                break
            offered.append(other)
        return Decision("unsure", offered)

    def start(self, question: Question, chances: Chances) -> Decision | None:
        """Start a walk, if one procedure is clearly the likeliest. Its step names it, so a wrong one shows."""
        likely = [(row, chance) for row, chance in chances.items() if row is not None and chance >= WORTH_OFFERING]
        found = [(steps, chance) for row, chance in likely if (steps := procedure_for(self.index, row))]
        totals = [(sum(chance for other, chance in found if other == steps), steps) for steps, _ in found]
        chance, steps = max(totals, default=(0, ()))
        if chance < LIKELY or chance < CLEARLY_AHEAD * sum(each for _, each in found):
            return None
        step = named_step(question.text)
        return self.step(Place(steps, step if 0 <= step < len(steps) else 0))

    def from_its_start(self, best: Excerpt, chances: Chances, length: int) -> Decision | None:
        """Answer "How do I ...?" with a whole procedure, or with its first step if that is too long."""
        if not (steps := procedure_for(self.index, best.pick)):
            return None
        first = Place(steps, 0)
        is_sure = self.is_sure(sum(chances.get(row, 0) for row in {*rows_about(self.index, steps), *best.rows}))
        if is_called_steps(self.index, steps):
            is_for_all = sum(chances.get(row, 0) for row in first.rows) >= LIKELY
            return self.step(first) if is_for_all and is_sure else None
        is_cut_short = best.pick <= first.rows[-1] and first.rows[-1] in best.rows and steps[-1][0] not in best.rows
        if not is_cut_short or steps[-1][0] not in self.index.section(best.pick):  # or these are numbered chapters
            return None
        whole = excerpt(self.index, best.pick, *best.rows, steps[-1][-1])
        if len(whole.text) <= length:
            return Decision("answered", [whole])
        return self.step(first) if best.pick in first.rows and is_sure else None

    def step_at(self, place: Place | None, row: int | None) -> Decision | None:
        """Show the step of the open procedure that opens with this row, if one does."""
        openings = [rows[0] for rows in place.steps] if place else []
        return self.step(Place(place.steps, openings.index(row))) if place and row in openings else None

    def step(self, place: Place) -> Decision:
        return Decision("answered", [step_excerpt(self.index, place)], step_label(self.index, place), place=place)

    def say_again(self, last: Turn) -> Decision:
        if last.offered:
            return Decision("unsure", [excerpt(self.index, *rows) for rows in last.offered])
        if last.pick is None:
            return Decision("not_covered", before=replies.NOTHING_FOUND)
        if last.place and last.shown == step_excerpt(self.index, last.place).rows:
            return self.step(last.place._replace(is_walk=True))
        return Decision("answered", [excerpt(self.index, last.pick, *last.beside)])

    def overview(self, message: str, chat: Chat) -> Decision | None:
        """Give the opening and headings of what the user wants summed up. Return None if nothing has that name."""
        rows = overviews.rows_to_sum_up(self.index, message, chat.files, last_pick(chat.history))
        if rows is None:
            return None
        if not rows:
            return self.small_talk(Intent.SUBJECTS, chat)
        opening = onwards(self.index, rows[0], OPENING_LENGTH)._replace(is_layout=True)
        return Decision("answered", [opening], after=replies.contents(overviews.headings(self.index, rows)))

    def noting_withdrawal(self, decision: Decision) -> Decision:
        sources = dict.fromkeys(self.index.pieces[each.pick]["source"] for each in decision.excerpts)
        notes = [replies.withdrawn(source) for source in sources if source in self.interpreter.withdrawn]
        return decision._replace(before="\n\n".join(filter(None, [*notes, decision.before])))
