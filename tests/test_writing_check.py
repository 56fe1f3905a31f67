"""The check on writers. The cases are model-written."""

import pytest
import tiny
import tiny_writers

from chat_mike.writing import Passage, check
from chat_mike.writing.entailment import Entailment
from modeling_mike import InputError

ENTAILED, CONTRADICTED, NEUTRAL = ({"entailment": e, "contradiction": c} for e, c in [(0.99, 0), (0, 0.99), (0, 0)])
CURIE = Passage("She was born in Warsaw in 1867.", "Marie Curie")
WARRANTY = Passage("The warranty lasts two years.", "Kettle")
SALE = Passage("Sale items cannot be returned.", "Returns")
DOGS = Passage("Dogs are not allowed inside.")


def fault(passage, reply, question="Tell me more.", judgements=None):
    """By default the entailment model believes everything, so that a fault is the rules' own finding."""
    passage = Passage(passage) if isinstance(passage, str) else passage
    return check.fault(question, passage, reply, lambda premise, claim: (judgements or {}).get(claim, ENTAILED))


@pytest.mark.parametrize(
    ("passage", "reply", "expected"),
    [
        ("The mask is 255.255.255.255.", "The mask is 255.255.255.0.", "the source lacks"),
        ("The mask is 255.255.255.255.", "The mask is 255.255.255.", "the source lacks"),
        ("The key is 0000-0000-7731.", "The key is 0000-7731.", "the source lacks"),
        ("The key is aB3x.", "The key is ab3x.", "the source lacks"),
        ("Keep it at <5 degrees.", "Keep it at 5 degrees.", "the source lacks"),
        ("Keep it at -5 degrees.", "Keep it at 5 degrees.", "the source lacks"),
        ("Postage costs £3.50.", "Postage costs $3.50.", "the source lacks"),
        ('The pipe is 5" wide.', "The pipe is 5 wide.", "the source lacks"),
        ("Logs go to C:\\Pump\\logs.", "Logs go to C:Pumplogs.", "the source lacks"),
        ("Pass --dry-run to test it.", "Pass --dry run to test it.", "the source lacks"),
        ("The factory is in Łódź.", "The factory is in ód.", "the source lacks"),
        (WARRANTY, "The warranty lasts five years.", "the source lacks"),
        (WARRANTY, "The warranty lasts two years.\x1b[2J", "the source lacks"),
        (CURIE, "Marie Curie was born in London in 1867.", "the source lacks"),
        ("The factory is in Łódź.", "the factory is in lodz.", "loses"),
        ("It removes particles of 5 µm.", "It removes particles of 5 m.", "loses"),
        ("Keep it at < 5 degrees.", "Keep it at 5 degrees.", "loses"),
        ("The greeting is Hello {name}.", "The greeting is Hello name.", "loses"),
        ("The tea is sold as 青山 in shops.", "The tea is sold in shops.", "loses"),
        ("It opens at 9 am and closes at 5 pm.", "It opens at 9 pm.", "unit, limit or owner"),
        ("The link carries 5 Mb.", "The link carries 5 MB.", "unit, limit or owner"),
        ("Refunds take five working days.", "Refunds take five days.", "unit, limit or owner"),
        ("You may carry up to 3 bags.", "You may carry 3 bags.", "unit, limit or owner"),
        ("Guests are 18 or older.", "Guests are 18.", "unit, limit or owner"),
        (SALE, "Yes, you can return the items.", "a yes or a no"),
        (SALE, "You can return sale items.", "negation"),
        (WARRANTY, "The warranty doesn’t last two years.", "negation"),
        (SALE, "Items cannot be returned.", "a condition"),
        ("Smoking is prohibited on the roof.", "Smoking is prohibited here.", "a condition"),
        ("Refunds are paid if the box is sealed.", "Refunds are paid.", "whole statement"),
        ("Refunds are paid out if the box is sealed.", "Refunds are paid out.", "a condition"),
        ("Set it to readOnly now.", "Set it to readonly now.", "loses"),
        ("Bags weigh a maximum of 23 kg.", "Bags weigh 23 kg.", "unit, limit or owner"),
        ("It takes between 3 and 5 days.", "It takes 5 days.", "unit, limit or owner"),
        ("The line is 555 0100 0100.", "The line is 555 0100.", "unit, limit or owner"),
        ("It was begun in 1923 and opened in 1932.", "It was opened in 1923.", "unit, limit or owner"),
        ("The input is 230 V and the output 12 V.", "The input is 12 V and the output 230 V.", "unit, limit or owner"),
        ("Drain the tank, then lift the lid.", "Lift the lid, then drain the tank.", "order of steps"),
        ("Drain the tank and lift the lid.", "Lift the lid and drain the tank.", "order of steps"),
        ("Save the file before you close the window.", "Close the window before you save the file.", "order of steps"),
        ("Open the valve. Start the pump.", "Start the pump. Open the valve.", "order of steps"),
        ("Stir the soup after adding salt.", "Stir the soup before adding salt.", "must or before"),
        ("The spare cord must stay in the box.", "It must stay in the box.", "a condition"),
        ("Members get free delivery on books.", "They get free delivery on books.", "a condition"),
        ("It has neither eggs nor milk.", "It has eggs but no milk.", "negation"),
        ("The tablets may cause drowsiness.", "The tablets cause drowsiness.", "such as may"),
        ("Staff must wear a helmet.", "Staff may wear a helmet.", "such as may"),
        ("Overtime is paid double on holidays.", "Overtime is paid double.", "a condition"),
        ("Visitors can park behind the hall for free.", "It is a free park behind the hall.", "a condition"),
        ("Guests can use the pool in the summer when a guard is on duty.", "Guests can use the pool.", "a condition"),
        ("Bring a passport or a licence.", "Bring a passport and a licence.", "a condition"),
        ("Since 2021, visitors from abroad need a permit.", "Since 2021, visitors need a permit.", "a condition"),
        ("The repair was quick. However, the postage was slow.", "The repair was quick.", "a condition"),
        ("The hall was not heated in the winter of 1990.", "The hall was not heated.", "a condition"),
        ("Bees make honey, which happens only in summer.", "The bees make honey.", "a condition"),
        ("Delivery is free, which applies to members.", "The delivery is free.", "a condition"),
        (WARRANTY, "I think the warranty lasts two years.", "speaks of itself"),
        (WARRANTY, "The warranty lasts two years?", "whole statement"),
        (WARRANTY, "The warranty covers accidental water damage for two years.", "does not follow"),
        (WARRANTY, "The warranty lasts two years. " * 20, "says more"),
        (WARRANTY, "The warranty is really worth just two years.", "does not follow"),
        (WARRANTY, "Affirmative. The warranty lasts two years.", "the source lacks"),
        (CURIE, "Einstein was born in Warsaw in 1867.", "the source lacks"),
        (WARRANTY, "...", "whole statement"),
        (CURIE, "Warsaw", "whole statement"),
    ],
)
def test_the_rules_catch_a_change_that_the_model_would_believe(passage, reply, expected):
    assert expected in fault(passage, reply)


@pytest.mark.parametrize(
    ("question", "passage", "reply"),
    [
        ("Where was she born?", CURIE, "Marie Curie was born in Warsaw."),
        ("How long is the warranty?", WARRANTY, "The kettle’s warranty lasts two years."),
        ("How long is the warranty?", WARRANTY, "The kettle has a two-year warranty."),
        ("Can I return sale items?", SALE, "You can't return sale items."),
        ("How cold?", "The freezer must stay at <5 degrees in transport.", "It must stay at <5 degrees in transport."),
        ("Where does the spare cord go?", "The spare cord must stay in the box.", "It must stay in the box."),
        ("Where to?", Passage("Gift cards must stay in the safe.", "Gift cards"), "They must stay in the safe."),
        ("When?", "Your badge must be worn at the gate.", "It must be worn at the gate."),
        ("What is there?", "There are bikes and boats.", "There are boats and bikes."),
        ("How long is the warranty?", WARRANTY, "The warranty is two years."),
        ("What does E12 mean?", "Error E12 means a blocked drain.", "Error E12 is a blocked drain."),
        ("What is a quokka?", "The quokka is a small marsupial of Australia.", "A quokka is a small marsupial."),
        ("Where is it?", "The factory is in Łódź.", "It is in Ło\u0301dz\u0301."),
        ("Does it work offline?", "No. It needs the network.", "No. It needs the network."),
        ("Who was he?", "He was the mayor of Leeds, the only one to resign.", "He was the mayor of Leeds."),
        ("Was it long?", "It was not only a long tour, but a costly one.", "It was a long tour."),
        ("What do bees make?", "Bees make honey, which tastes sweet.", "The bees make honey."),
        ("What is it?", "It is a shop for consumers (B2C).", "It is a shop for consumers."),
        ("How long?", "It takes 3–5 days.", "It takes 3-5 days."),
        ("Do you know how long the warranty is?", WARRANTY, "Yes, the warranty lasts two years."),
        ("my sister bought it last year and says that it has a warranty", WARRANTY, "Yes, the warranty is two years."),
    ],
)
def test_a_faithful_reply_passes(question, passage, reply):
    assert fault(passage, reply, question) is None


@pytest.mark.parametrize(
    ("question", "reply"),
    [("When was she born?", "She was born in Warsaw."), ("Thanks. Where was she born?", "She was born in 1867.")],
)
def test_a_reply_keeps_what_was_asked_for(question, reply):
    assert "what was asked" in fault(CURIE, reply, question)


def test_a_long_passage_is_kept_whole_only_where_it_is_the_answer():
    passage, reply = "The old logs of each server are deleted when the disk is full.", "The old logs are deleted."
    assert "a condition" in fault(passage, reply, "Are logs deleted?")
    assert fault(passage, reply, "Tell me more.") is None


def test_a_word_from_the_question_is_not_slipped_in_as_a_yes():
    reply = "The hotel has a pool, a gym and a sauna."
    assert "a yes or a no" in fault("The hotel has a gym and a sauna.", reply, "Is there a pool?")


def test_a_name_from_the_question_is_not_the_passages():
    assert "the source lacks" in fault(CURIE, "So Einstein was born in Warsaw.", "Where was Einstein born?")


@pytest.mark.parametrize(
    ("question", "passage", "reply"),
    [
        ("Can I bring my dog?", DOGS, "Yes, dogs are not allowed inside."),
        ("I will bring my dog.", DOGS, "Yes, dogs are not allowed inside."),
        ("Aren't dogs allowed inside?", DOGS, "No, dogs are not allowed inside."),
        ("Are dogs allowed in the garden?", DOGS, "No, dogs are not allowed inside."),
        ("Can I return items?", SALE, "No, sale items cannot be returned."),
        ("Does the warranty last five years?", WARRANTY, "Yes, the warranty lasts two years."),
        ("Does the warranty last five years?", WARRANTY, "Of course, the warranty lasts two years."),
        ("Does the warranty last five years?", WARRANTY, "It does. The warranty lasts two years."),
        ("Does the warranty last five years?", WARRANTY, "That's right, the warranty lasts two years."),
        ("So the warranty lasts five years.", WARRANTY, "Yes, the warranty lasts two years."),
        ("Does the kettle have Bluetooth?", WARRANTY, "Yes, the warranty lasts two years."),
        ("kettle has bluetooth", WARRANTY, "Yes, the warranty lasts two years."),
        ("Tell me if it has Bluetooth.", WARRANTY, "Yes, the warranty lasts two years."),
        ("What about the kettle?", WARRANTY, "Yes, the warranty lasts two years."),
        ("hi i bought a kettle from you last week has it got bluetooth", WARRANTY, "Yes, the warranty is two years."),
        ("Do you know whether it has Bluetooth?", WARRANTY, "Yes, the warranty lasts two years."),
        ("How long is the warranty, and is it free?", WARRANTY, "Yes, the warranty lasts two years."),
    ],
)
def test_a_yes_or_no_to_a_question_fails_whatever_the_model_thinks(question, passage, reply):
    assert "a yes or a no" in fault(passage, reply, question)


def test_a_yes_may_nod_to_a_remark_unless_the_passage_contradicts_it():
    remark, reply = "That is long.", "Yes, the warranty lasts two years."
    assert fault(WARRANTY, reply, remark, {remark: NEUTRAL}) is None
    assert "the source denies" in fault(WARRANTY, reply, remark, {remark: CONTRADICTED})


def test_each_failure_in_the_docs_is_stopped_by_a_rule():
    page = (tiny.ROOT / "docs" / "writers.md").read_text("utf-8").partition("| The reply must |")[2]
    rows = [line.strip("| ").split(" | ") for line in page.partition("\n\n")[0].splitlines()[2:]]
    assert len(rows) == 7
    for _, reply, passage in rows:
        assert fault(passage, reply) not in (None, "does not follow from the source")


def test_the_passages_own_words_fail_if_they_do_not_follow():
    reply = "The cat chases the dog."
    assert "does not follow" in fault("The dog chases the cat.", reply, judgements={reply: NEUTRAL})


def test_the_model_is_not_asked_once_a_rule_has_decided():
    assert check.fault("", WARRANTY, "It lasts five years.", lambda *pair: pytest.fail("asked"))


def test_the_models_labels_are_found_by_name(tmp_path, encoder, monkeypatch):
    labels = ["ENTAILMENT", "NEUTRAL", "CONTRADICTION"]
    monkeypatch.setenv("MIKE_ENTAILMENT_MODEL", tiny_writers.save_entailment(tmp_path, encoder, labels))
    assert Entailment()("bees make honey", "honey") == pytest.approx(ENTAILED | {"neutral": 0}, abs=0.02)


def test_a_model_of_another_task_is_refused(tmp_path, encoder, monkeypatch):
    monkeypatch.setenv("MIKE_ENTAILMENT_MODEL", tiny_writers.save_entailment(tmp_path, encoder, ["good", "bad"]))
    with pytest.raises(InputError, match=r"entailment model.*labels"):
        Entailment()


def test_what_is_too_long_to_read_whole_is_not_entailed():
    assert Entailment()("honey " * 600, "honey")["entailment"] == 0
