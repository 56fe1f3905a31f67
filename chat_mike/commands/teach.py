"""`mike teach`"""

from argparse import Namespace

from common_mike import UserError, printable

from ..checking import play, read_questions, scores
from ..checking.teaching import check_teachable, divide, is_no_worse, teach
from .opening import build_watcher, questions_file


def run(args: Namespace) -> None:
    file, output = questions_file(args), args.output_dir
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"{output}: exists and is not an empty folder, so it was left alone. Choose another.")
    output.parent.mkdir(parents=True, exist_ok=True)  # fails now rather than after the training
    conversations = read_questions(file)
    taught, _ = parts = divide(conversations, str(file))
    assistant = build_watcher(args).assistant
    check_teachable(assistant, conversations, str(file))

    before = [list(play(assistant, part)) for part in parts]
    teach(assistant, taught)
    after = [list(play(assistant, part)) for part in parts]
    print(f"{'':16}{''.join(f'{name:>8}' for name in scores([]))}")
    for part, *both in zip(("Taught", "Kept out"), before, after, strict=True):
        for when, played in zip(("before", "after"), both, strict=True):
            print(f"{f'{part}, {when}':16}{''.join(f'{value:8.0f}' for value in scores(played).values())}")
    if not is_no_worse(before[-1], after[-1]):
        raise UserError("The model got worse on the questions that were kept out, so nothing was saved.")
    assistant.model.save_pretrained(output)
    assistant.processor.save_pretrained(output)
    print(printable(f"Saved in {output}. Give that folder as MODEL to mike chat, serve or demo."))
