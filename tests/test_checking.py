"""The file of questions, and how replies to them are scored."""

from types import SimpleNamespace

import pytest
import tiny

from chat_mike.checking import Played, outcome, play, play_over_their_knowledge, read_questions, scores
from modeling_mike import InputError

TEXT = "The warranty lasts two years, from the day that you bought the kettle."
NONE = {"status": "not_covered"}


def played(turn, status, text=TEXT):
    reply = {"status": status, "generated_text": text}
    return Played(turn, reply, outcome(turn, reply))


@pytest.mark.parametrize(
    ("turn", "status", "expected", "passed"),
    [
        ({"any": ["one year", "TWO years from"]}, "answered", "right", True),
        ({"holds": ["one year", "two years"]}, "answered", "wrong", False),
        ({"holds": ["two year"], "lacks": ["war"]}, "answered", "right", True),
        ({"holds": ["wo years"]}, "answered", "wrong", False),
        ({"holds": ["two years"], "lacks": ["Kettle"]}, "answered", "wrong", False),
        ({"holds": ["two years"], "lacks": ["kettle"]}, "unsure", "hedged, with the answer", True),
        ({"holds": ["one year"]}, "unsure", "hedged", False),
        ({"holds": ["two years"]}, "not_covered", "denied", False),
        ({"holds": ["two years"]}, "social", "denied", False),
        ({"evidence": ["It lasts two years from the day that you paid."]}, "answered", "right", True),
        ({"evidence": ["It lasts two years from the day that we sent it."]}, "answered", "wrong", False),
        (NONE, "not_covered", "right", True),
        (NONE, "unsure", "hedged", True),
        (NONE, "social", "hedged", False),
        (NONE, "answered", "wrong", False),
        ({**NONE, "lacks": ["kettle"]}, "not_covered", "hedged", False),
        ({"status": "social"}, "social", "right", True),
        ({"status": "social"}, "unsure", "hedged", False),
    ],
)
def test_outcomes(turn, status, expected, passed):
    result = played(turn, status)
    assert (result.outcome, result.passed, result.wrong) == (expected, passed, expected == "wrong")


@pytest.mark.parametrize(
    ("quote", "right", "wrong"),
    [
        ("£50", "It is £50.|£ 50, or more|£40-£50", "£500|$50|50|£50.99|£50,000|£50 000|£50k|-£50|£-50|£150"),
        ("50 €", "50€|40€-50€", "50 $|50|150 €|2,50 €"),
        ("-18", "at -18°C|(−18)|at –18", "18|10-18|-180|- 18"),
        ("18", "10-18|10–18|- 18|+18|£18|Form A-18|See no.18", "-18|1.18|18.5|18:30|18½|18⁵"),
        ("5 mg", "Take 5\u00a0mg.", "2.5 mg|.5 mg|25 mg|1/5 mg|5 mgs"),
        ("5 m", "5 m long", "5 mg|5 miles"),
        ("5%", "5 %|2%-5%", "5 days|0.5%"),
        ("1,000", "1 000|1'000", "1,000,000|1.000"),
        ("error E12", "Error: e12.", "error E123|error E12.1"),
        ("takes six", "It takes six.", "It takes sixty."),
    ],
)
def test_a_number_matches_only_whole_with_its_sign_and_currency(quote, right, wrong):
    texts = f"{right}|{wrong}".split("|")
    assert [text for text in texts if played({"any": [quote]}, "answered", text).passed] == right.split("|")


def test_a_number_that_must_be_lacking_is_not_found_within_another():
    assert played({"lacks": ["5 mg", "18"]}, "answered", "Keep 2.5 mg at -18.").passed
    assert played({"lacks": ["5 mg"]}, "answered", "Take 5 mg.").wrong


def test_an_answer_far_down_a_reply_is_not_shown():
    assert played({"any": ["two years"]}, "answered", "word " * 200 + TEXT).wrong
    assert played({"any": ["two years"]}, "unsure", "word " * 200 + TEXT).passed


def test_an_accent_matches_however_it_is_stored():
    assert played({"any": ["Cafe\u0301 hours"]}, "answered", "Café hours vary.").passed


def test_found_and_denied_are_shares_of_the_answerable_turns():
    turns = [played({"any": ["two years"]}, status) for status in ("answered", "unsure", "not_covered")]
    turns += [played(NONE, "answered"), played(NONE, "not_covered")]
    assert scores(iter(turns)) == {"turns": 5, "found": 66.7, "denied": 33.3, "right": 40, "wrong": 20}


def test_unlabelled_turns_are_history_and_each_knowledge_is_opened_once(tmp_path):
    turns = [{"say": "Hi"}, {"say": "Why?", "any": "Hi"}]
    lines = [{"knowledge": name, "turns": turns} for name in "aba"]
    opened = []
    echo = SimpleNamespace(reply=lambda messages: {"status": "answered", "generated_text": messages[0]["content"]})
    tiny.write_jsonl(tmp_path / "q.jsonl", lines)
    results = play_over_their_knowledge(
        lambda paths: opened.append(paths) or echo, read_questions(tmp_path / "q.jsonl")
    )
    assert [(each.line, each.outcome) for each in results] == [(1, "right"), (3, "right"), (2, "right")]
    assert opened == [[str(tmp_path / "a")], [str(tmp_path / "b")]]


def test_a_file_as_an_editor_saves_it(tmp_path):
    file = tmp_path / "q.jsonl"
    file.write_bytes(b'\xef\xbb\xbf\r\n{"say": "Why?", "any": "tea", "status": null, "topic": "Tea", "by": 1}\r\n\r\n')
    assert read_questions(file) == [{"topic": "Tea", "turns": [{"say": "Why?", "any": ["tea"], "by": 1}], "line": 2}]
    echo = SimpleNamespace(reply=lambda messages, topic: {"status": "answered", "generated_text": topic})
    assert [each.passed for each in play(echo, read_questions(file))] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no questions"),
        ('{"say": "é"}'.encode("utf-16"), "UTF-8"),
        (b'{"say": "a"}\n{"say": "b",}', "line 2, column 1[23]: this is not JSON"),
        (b'["a"]', "line 1: a line must be like"),
        (b'{"question": "a"}', 'line 1: "say" must give the question'),
        (b'{"turns": []}', '"turns" must be a list'),
        (b'{"turns": [{"say": "a"}], "any": ["b"]}', 'inside one of the "turns"'),
        (b'{"turns": [{"say": "a"}, {"say": "b", "any": [3]}]}', 'in turn 2, "any" must be a string or a list'),
        (b'{"say": "a", "holds": ["?"]}', "no words"),
        (b'{"say": "a", "status": "declined"}', "not 'declined'"),
        (b'{"say": "a", "status": "not_covered", "any": ["b"]}', "but one is quoted"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_cause(content, message, tmp_path):
    (tmp_path / "q.jsonl").write_bytes(content)
    with pytest.raises(InputError, match=rf"q\.jsonl.*{message}"):
        read_questions(tmp_path / "q.jsonl")
