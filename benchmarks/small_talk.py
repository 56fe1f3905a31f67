"""How the assistant sorts messages into small talk and questions.

    python benchmarks/small_talk.py [--model MODEL] [CONVERSATIONS.jsonl ...]

It reads the messages of small_talk.yaml, and the utterances of any conversation files, grouped by their `kind`.
No documents are loaded, so none of their words holds a message back from being taken for small talk.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from chat_mike import Assistant
from chat_mike.answering.intents import Intent, Verdict
from dataset_scripts import read_json_lines, turns_of

OWN_COLUMNS = (Intent.QUESTION, Intent.MORE, Intent.AGAIN, Intent.SUBJECTS, Intent.ACKNOWLEDGEMENT)
COLUMNS = (*OWN_COLUMNS, "social", "unsure")


def column(verdict: Verdict) -> str:
    if not verdict.sure:
        return "unsure"
    return verdict.intent if verdict.intent in OWN_COLUMNS else "social"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--model", help="default: the bundled one")
    args = parser.parse_args()
    groups = defaultdict(list, yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")))
    for file in args.files:
        for turn in turns_of(conversation for _, conversation in read_json_lines(file)):
            groups[f"{file.parent.name}/{file.name}: {turn.get('kind')}"].append(turn["utterance"])

    assistant = Assistant(model=args.model)
    print("| Messages |", " | ".join(COLUMNS), "|\n|" + "---|" * (1 + len(COLUMNS)))
    for name, messages in groups.items():
        counts = Counter(column(assistant.classify(message, assistant.index.words.holders)) for message in messages)
        print(f"| {name} |", " | ".join(str(counts[each]) for each in COLUMNS), "|")


if __name__ == "__main__":
    main()
