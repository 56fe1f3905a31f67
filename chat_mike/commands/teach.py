"""`mike teach`"""

from argparse import ArgumentParser, Namespace

from common_mike import UserError, printable

from ..assistant import Assistant
from ..checking import play, read_questions, scores
from ..checking.teaching import check_teachable, divide, is_no_worse, teach
from .options import add_model_and_knowledge, progress_bar, questions_file, report, user_path


def add_arguments(parser: ArgumentParser) -> None:
    add_model_and_knowledge(parser)
    parser.add_argument("questions", metavar="QUESTIONS", nargs="?", help="a file of questions, as for mike check")
    parser.add_argument("--output_dir", metavar="FOLDER", type=user_path, required=True, help="gets the checkpoint")


def run(args: Namespace) -> None:
    file, output = questions_file(args), args.output_dir
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"{output}: exists and is not an empty folder, so it was left alone. Choose another.")
    conversations = read_questions(file)
    parts = divide(conversations, str(file))
    with progress_bar() as progress:
        assistant = Assistant(args.knowledge, args.model, int8=args.int8, progress=progress)
    report(*assistant.notices)
    check_teachable(assistant, conversations, str(file))

    before = [list(play(assistant, part)) for part in parts]
    teach(assistant, parts.taught)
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
