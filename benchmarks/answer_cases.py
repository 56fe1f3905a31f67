"""Right and harmful turns on folders of documents and conversations, in the format of docs/chat.md.

    python benchmarks/answer_cases.py tests/cases/answers [--model MODEL]

Each wrong turn is printed with its reply.
"""

import argparse
from pathlib import Path

from chat_mike import Assistant
from chat_mike.cases import play


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", help="default: the bundled one")
    args = parser.parse_args()
    assistant = Assistant(model=args.model)
    for folder in args.folders:
        turns = list(play(folder, assistant.extended))
        for played in turns:
            if not played.right:
                verdict = "HARMFUL" if played.harmful else "missed"
                print(f"{verdict}, line {played.line}: {played.turn}\n    {played.reply['generated_text']!r}")
        right, harmful = sum(played.right for played in turns), sum(played.harmful for played in turns)
        print(f"{folder}: {right} of {len(turns)} turns right, {harmful} harmful")


if __name__ == "__main__":
    main()
