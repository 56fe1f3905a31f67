"""Conversations in which it is known who led each turn, for ISLe to recover."""

from random import Random

from dataset_scripts.validation import parse_conversation

STEPS = [
    "skiing",
    "travel",
    "races",
    "wood",
    "steel",
    "tea",
    "leaves",
    "water",
    "mountain",
    "bees",
    "honey",
    "hive",
    "queen",
    "wasps",
    "paper",
]
TURNS = 4
USER_LEADS = 0.2


def conversations(count, seed):
    """Left alone, the system goes through the steps in order. Now and then the user asks to skip one.

    Every utterance names a step, so it alone decides the pick: the selection loss cannot tell who led.
    """
    random = Random(seed)
    made = []
    for number in range(count):
        step = random.randrange(len(STEPS) - 2 * (TURNS - 1))
        turns = [{"utterance": STEPS[step], "gold": [step]}]
        for _ in range(TURNS - 1):
            user_leads = random.random() < USER_LEADS
            step += 2 if user_leads else 1
            utterance = f"what about {STEPS[step]}" if user_leads else f"nice {STEPS[step]}"
            turns.append({"utterance": utterance, "gold": [step], "initiative": "user" if user_leads else "system"})
        made.append(parse_conversation({"knowledge": STEPS, "turns": turns}, str(number)))
    return made


def unlabelled(conversations):
    return [{**c, "turns": [{**turn, "initiative": None} for turn in c["turns"]]} for c in conversations]
