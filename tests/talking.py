"""An assistant whose model is a fake: it gives each piece the chance that a test sets, and leads by the signposts."""

from types import SimpleNamespace

import tiny

from chat_mike import Assistant
from chat_mike.answering.ranking import Ranker, Ranking, Scored
from modeling_mike import KnowledgeGroundedChatPipeline
from modeling_mike.features_leading import Move

MOVES = {
    "next": Move.NEXT,
    "ok": Move.ACKNOWLEDGES,
    "great": Move.ACKNOWLEDGES,
    "tell me more": Move.MORE,
    "back": Move.BACK,
    "where was i": Move.THIS_STEP,
    "again": Move.AGAIN,
    "skip to": Move.JUMPS,
    "walk me": Move.STARTS,
    "it failed": Move.STUCK,
    "stop": Move.CHATS,
}
ASKED_FOR = {Move.BACK: "step_before", Move.THIS_STEP: "step_shown", Move.JUMPS: "step_named"}


def thresholded(encoder):
    model, processor = tiny.build(encoder, selector_type="passages", generator_type="none")
    model.config.selector_settings |= {"answer_threshold": 0.6, "decline_threshold": 0.8}
    return KnowledgeGroundedChatPipeline(model=model, processor=processor)


def talk_to(empty: Assistant, monkeypatch):
    """`talk.say(message, {words: chance})`. Earlier replies come back as bare text. `talk.asked` has the questions."""
    talk = SimpleNamespace(assistant=empty, messages=[], asked=[], chances={})

    def move(ranker, message):
        return next((move for opening, move in MOVES.items() if message.casefold().startswith(opening)), Move.ASKS)

    def rank(ranker, question):
        talk.asked.append(question)
        marks, pool = question.signposts, ranker.search(question)
        leads = question.move in (Move.NEXT, Move.MORE) or (
            question.move == Move.ACKNOWLEDGES and "step_after" in marks
        )
        if leads or (question.move in ASKED_FOR and marks.get("step_shown")):
            way = marks.get(ASKED_FOR.get(question.move, "step_after"), marks.get("onward") or marks.get("skipped"))
            assert set(way or ()) <= set(pool)
            return Ranking([Scored(row, 1, 1, 1) for row in way or ()] + [Scored(None, 0, 0, 0)], 1 - leads)
        chances = talk.chances.get(question.text, talk.chances)
        texts = {row: ranker.index.pieces[row]["text"] for row in pool}
        scored = [Scored(row, sum(p for words, p in chances.items() if words in texts[row])) for row in texts]
        scored.append(Scored(None, 1 - sum(each.score for each in scored)))
        return Ranking(sorted(scored, key=lambda each: -each.score), 0.9)

    def say(message, chances=None, **options):
        talk.chances = chances or {}
        talk.messages.append({"role": "user", "content": message})
        reply = talk.assistant.reply(talk.messages, **options)
        talk.messages.append({"role": "assistant", "content": reply["generated_text"]})
        return reply

    monkeypatch.setattr(Ranker, "move", move)
    monkeypatch.setattr(Ranker, "__call__", rank)
    talk.say, talk.over = say, lambda knowledge: setattr(talk, "assistant", empty.extended(knowledge))
    return talk
