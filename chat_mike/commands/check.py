"""`mike check`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence

from common_mike import UserError, printable

from ..answering.replies import citation
from ..assistant import Assistant
from ..checking import play_over_their_knowledge, read_questions, scores
from ..checking.log import UNANSWERED, Asked, like_questions, logged_turns
from ..checking.questions import QUOTES, Played, is_answerable, is_labelled
from .opening import build_watcher, questions_file

WORDINGS_SHOWN = 5
CHARACTERS_SHOWN = 300
WANTED = {"any": "one of", "holds": "all of", "evidence": "words from", "lacks": "none of", "status": "the status"}


def run(args: Namespace) -> int:
    file = questions_file(args)
    conversations = read_questions(file)
    labelled = [each for each in conversations if any(map(is_labelled, each["turns"]))]
    logged = list(logged_turns(conversations))
    if not labelled and not logged:
        raise UserError(f'{file}: no turn says what its reply should be. Give it "any", "holds" or "status".')
    if not args.knowledge and (lost := [each for each in labelled if "knowledge" not in each]):
        raise UserError(f"{file}, line {lost[0]['line']}: give --knowledge, the documents that should answer this.")
    assistant = build_watcher(args).assistant
    if logged:
        _show(*_unanswered(logged, assistant))
    if not labelled:
        return 0

    played = []
    for each in play_over_their_knowledge(assistant.extended, labelled):
        played.append(each)
        if not each.passed:
            _show(*_failure(each))
    passed = sum(each.passed for each in played)
    _show(*_summary(played, passed))
    if unscored := sum(not is_labelled(each["turns"][-1]) and "got" not in each["turns"][-1] for each in conversations):
        _show(f'Not scored: {unscored:,} last turn{"s" * (unscored > 1)} with no "any", "holds" or "status".')
    return int(100 * passed < args.min_passed * len(played))


def _unanswered(logged: Sequence[Asked], assistant: Assistant) -> Iterator[str]:
    missed = [each for each in logged if each.status in UNANSWERED]
    statuses = Counter(each.status for each in logged).most_common()
    yield f"Logged turns: {', '.join(f'{count:,} {status}' for status, count in statuses)}."
    # Some encoders put all texts in one narrow cone, so likeness is measured from the middle of everyday talk.
    groups = like_questions(
        missed, lambda texts: assistant.encoder.texts([("", text) for text in texts]) - assistant.classify.centre
    )
    if groups:
        yield "\nUnanswered, the commonest first:"
    for group in groups:
        wordings: dict[str, Asked] = {}
        for each in group:
            wordings.setdefault(each.say, each)
        for place, (say, status, after, line) in enumerate(list(wordings.values())[:WORDINGS_SHOWN]):
            context = f', after "{_brief(after, 60)}"' if after else ""
            yield f"{'' if place else len(group):>5}  {_brief(say)}  ({status}, line {line}{context})"
        if len(wordings) > WORDINGS_SHOWN:
            yield f"{'':5}  and {len(wordings) - WORDINGS_SHOWN:,} more"
    yield ""


def _failure(played: Played) -> Iterator[str]:
    turn, reply = played.turn, played.reply
    yield f"Line {played.line}, {played.outcome}: {_brief(turn['say'])}"
    for key in filter(turn.__contains__, (*QUOTES, "lacks", "status")):
        values = [turn[key]] if key == "status" else [f'"{_brief(quote)}"' for quote in turn[key]]
        yield f"  wanted {WANTED[key]} {', '.join(values)}"
    yield f"  got    {_brief(reply['generated_text'])}"
    yield from (f"  from   {citation(piece)}" for piece in reply["citations"])
    yield ""


def _summary(played: Sequence[Played], passed: int) -> Iterator[str]:
    shares, answerable = scores(played), sum(is_answerable(each.turn) for each in played)
    if answerable:
        yield f"Of the {answerable:,} with an answer: found {shares['found']:g}%, denied {shares['denied']:g}%"
    yield f"Of all {len(played):,}: right {shares['right']:g}%, wrong {shares['wrong']:g}%"
    for notice, count in Counter(each.reply["notice"] for each in played if each.reply["notice"]).most_common():
        yield f"In {count:,} of them: {notice}"
    yield f"Passed: {passed:,} of {len(played):,}"


def _brief(text: str, length: int = CHARACTERS_SHOWN) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= length else f"{flat[: length - 1]}…"


def _show(*lines: str) -> None:
    print(printable("\n".join(lines)), flush=True)
