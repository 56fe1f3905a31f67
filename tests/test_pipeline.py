import copy

import pytest
import tiny
from transformers import TextIteratorStreamer, pipeline

from modeling_mike import SELECTORS, InputError, pipeline_mike, predict
from modeling_mike.pipeline_mike import PIPELINE_TASK

SKIING = tiny.conversations()[0]["knowledge"]


def build(*parts, **settings):
    model, processor = tiny.build(*parts, **settings)
    return pipeline(PIPELINE_TASK, model=model, processor=processor, device="cpu")


@pytest.fixture(scope="module")
def chat(encoder):
    return build(encoder)


def user(content):
    return {"role": "user", "content": content}


def assistant(out):
    return {"role": "assistant", "content": out["generated_text"], "knowledge": out["knowledge"]}


def ask(*history, knowledge=SKIING):
    return {"messages": [*history, user("Is it an old sport?")], "knowledge": knowledge}


def scores(out):
    return {str(candidate["knowledge"]): candidate["score"] for candidate in out["candidates"]}


@pytest.mark.parametrize(("selector", "pretrained"), [("mike", True), *((name, False) for name in SELECTORS)])
def test_it_picks_and_says_what_prediction_with_generated_history_does(encoder, seq2seq, selector, pretrained):
    chat = build(encoder, seq2seq if pretrained else None, selector_type=selector)
    for conversation in tiny.conversations():
        knowledge, history = conversation["knowledge"], []
        for turn in conversation["turns"]:
            turn.pop("candidates", None)
        expected = predict(chat.model, chat.processor, [conversation], history="generated")
        for turn, prediction in zip(conversation["turns"], expected, strict=True):
            history.append(user(turn["utterance"]))
            out = chat({"messages": history, "knowledge": knowledge, "topic": conversation.get("topic")})
            history.append(assistant(out))
            assert out["knowledge"] is (None if prediction["selected"] is None else knowledge[prediction["selected"]])
            assert out["generated_text"] == prediction["response"]
            assert out["p_user"] == pytest.approx(prediction["p_user"], abs=1e-5)


def test_candidates_are_the_callers_sentences_ranked_by_the_mixture(chat):
    knowledge = [{**sentence, "source": "ski.txt"} for sentence in SKIING]
    question = ask(knowledge=[*knowledge, knowledge[0]])
    untouched = copy.deepcopy(question)
    out = chat(question)
    candidates, p_user = out["candidates"], out["p_user"]
    assert question == untouched
    assert sorted(str(c["knowledge"]) for c in candidates) == sorted(map(str, [None, *knowledge]))
    assert candidates[0]["knowledge"] is out["knowledge"]
    assert [c["score"] for c in candidates] == sorted((c["score"] for c in candidates), reverse=True)
    assert sum(c["score"] for c in candidates) == pytest.approx(1)
    for c in candidates:
        assert c["score"] == pytest.approx(p_user * c["user_score"] + (1 - p_user) * c["system_score"], abs=1e-6)


def test_a_batch_gives_what_its_chats_give_alone(chat):
    chats = [ask(), ask(user("Hello."), {"role": "assistant", "content": "Hi."}, knowledge=["Bees dance."]), ask()]
    alone = [chat(question) for question in chats]
    for together in (chat(chats, batch_size=2), list(chat(iter(chats), batch_size=3))):
        assert [out["generated_text"] for out in together] == [out["generated_text"] for out in alone]
        assert [scores(out) for out in together] == [pytest.approx(scores(out), abs=1e-5) for out in alone]
    assert chat([]) == []


def test_an_earlier_pick_counts_though_it_is_no_longer_on_offer(chat):
    def after(sentence):
        return scores(chat(ask(user("Hello."), {"role": "assistant", "content": "Hi.", "knowledge": sentence})))

    assert after("Bees dance.").keys() == scores(chat(ask())).keys()
    assert after("Bees dance.") != after("Wasps make paper.") != after(None)


@pytest.mark.parametrize("selector", ["mike", "mike_plus", "dukenet"])
def test_a_reply_without_knowledge_counts_with_the_models_own_pick(encoder, selector):
    chat = build(encoder, selector_type=selector)
    pick = chat({"messages": [user("Hello.")], "knowledge": SKIING})["knowledge"]
    unlabelled = {"role": "assistant", "content": next(other["text"] for other in SKIING if other is not pick)}
    expected = scores(chat(ask(user("Hello."), unlabelled | {"knowledge": pick})))
    assert scores(chat(ask(user("Hello."), unlabelled))) == pytest.approx(expected, abs=1e-6)


def test_the_assistant_may_speak_first_and_knowledge_may_be_empty(chat):
    greeting = {"role": "assistant", "content": "Hi.", "knowledge": SKIING[1]}
    assert chat(ask(greeting)) == chat(ask(user(""), greeting))
    assert scores(chat(ask(knowledge=[]))) == {"None": pytest.approx(1)}


def test_it_can_select_without_generating(chat, encoder):
    streamer = TextIteratorStreamer(chat.processor, timeout=5)
    out = chat(ask(), generate=False, streamer=streamer)
    assert out == {**chat(ask()), "generated_text": None}
    assert "".join(streamer) == ""
    assert chat(ask(user("Hello."), assistant(out)), generate=False)["generated_text"] is None
    assert build(encoder, generator_type="none")(ask())["generated_text"] is None


def test_generation_arguments_apply_and_the_stream_is_the_reply(chat):
    tokenizer = chat.processor.generator_tokenizer
    piece = tokenizer.convert_tokens_to_ids("##s")
    streamer = TextIteratorStreamer(tokenizer, timeout=5)
    out = chat(ask(), streamer=streamer, max_new_tokens=3, sequence_bias=[[[piece], 100.0]])
    assert out["generated_text"] == "".join(streamer) == "sss"


def test_each_text_is_encoded_once(encoder, monkeypatch):
    chat, read = build(encoder), []
    original = chat.model.encoder.read
    monkeypatch.setattr(chat.model.encoder, "read", lambda chunk: read.extend(chunk) or original(chunk))
    first = chat(ask(), generate=False)
    read.clear()
    chat({"messages": [*ask()["messages"], assistant(first), user("Go on.")], "knowledge": SKIING}, generate=False)
    assert read == [chat.processor.utterance_tokens("Go on.")]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("Is it old?", "must have the shape"),
        ([user("Is it old?")], "must have the shape"),
        ({"messages": [user("Hi.")]}, "must have the shape"),
        ({**ask(), "topics": "Skiing"}, "Unknown key 'topics'"),
        ({**ask(), "topic": 3}, "topic must be a string"),
        ({**ask(), "messages": "Hi."}, "messages must be a list"),
        ({**ask(), "messages": []}, "must end with one from the user"),
        ({**ask(), "messages": [{"role": "assistant", "content": "Hi."}]}, "must end with one from the user"),
        (ask("Hi."), 'messages[0] must be a dict with "role" and "content"'),
        (ask({"role": "tool", "content": "Be brief."}), 'messages[0]["role"] must be "user" or "assistant"'),
        (ask(user("Hi.")), "messages[1] is the user's second message in a row"),
        (ask(user(None)), 'messages[0]["content"] must be a string'),
        (ask(user("a" * 20_001)), "has 20,001 characters; the limit is 20,000"),
        (ask(user("a\ud800")), "not valid Unicode at character 2"),
        (ask({"role": "assistant", "content": "Hi.", "knowledge": 2}), 'messages[0]["knowledge"] must be a string or'),
        (ask(*[user("Hi.")] * 2 * pipeline_mike.MAX_TURNS), "messages has 2,001 entries; the limit is 2,000"),
        (ask(*[{"role": "assistant", "content": ""}] * 20, knowledge=["a"] * 10_000), "20 assistant messages have no"),
        (ask(knowledge="Skiing is old."), "knowledge must be a list"),
        (ask(knowledge=["a"] * 20_001), "knowledge has 20,001 entries; the limit is 20,000"),
        (ask(knowledge=["a", {"body": "b"}]), 'knowledge[1] must be a string or a dict with "text"'),
        (ask(knowledge=[{"text": "a", "title": 1}]), 'knowledge[0]["title"] must be a string'),
        (ask(knowledge=[{"text": "a", "position": -1}]), 'knowledge[0]["position"] must count'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_input_is_refused_with_its_cause(chat, question, cause):
    with pytest.raises(InputError) as refusal:
        chat(question)
    assert cause in str(refusal.value)


def test_settings_that_cannot_work_are_refused(chat):
    with pytest.raises(InputError, match="takes one chat"):
        chat([ask(), ask()], streamer=TextIteratorStreamer(chat.processor))
    with pytest.raises(InputError, match="num_return_sequences must be 1"):
        chat(ask(), num_return_sequences=2, num_beams=2)


def test_a_saved_pipeline_loads_and_keeps_its_arguments(chat, tmp_path):
    chat.save_pretrained(tmp_path)
    loaded = pipeline(PIPELINE_TASK, model=tmp_path, trust_remote_code=True, device="cpu", max_new_tokens=2)
    assert loaded(ask())["generated_text"] == chat(ask(), max_new_tokens=2)["generated_text"]
    assert scores(loaded(ask())) == pytest.approx(scores(chat(ask())), abs=1e-6)
