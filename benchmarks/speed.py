"""Time our path beside the plain baseline, on the same conversations and weights.

    python benchmarks/speed.py --recipe flodial-small

Other flags, such as --encoder or --data_dir, are those of run_mike.py. The last line printed is JSON.
"""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import torch
from measuring import in_own_process, peak_gigabytes, timed
from plain_baseline import EVALUATION_POOL, SENTENCE_TOKENS, TRAINING_POOL, PlainPass
from sentence_transformers import SentenceTransformer
from torch import Tensor
from transformers import StoppingCriteria
from transformers.utils.logging import disable_progress_bar, set_verbosity_error

from dataset_scripts import Conversation
from dataset_scripts.validation import parse_conversation
from modeling_mike import MikeModel, MikeProcessor, VectorCache
from modeling_mike.int8 import use_int8
from modeling_mike.pretrained import has_fast_bf16
from modeling_mike.tokenizing import cached_tokens
from training_mike import building
from training_mike.arguments import parse_arguments
from training_mike.data import load_splits
from training_mike.sampling import Example
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PRECISIONS = ("fp32", "bf16", "int8")
WARM_UP = parse_conversation({"knowledge": [], "turns": [{"utterance": "Hi"}]}, "warm-up")

TrainingPath = Literal["baseline", "ours", "checkpointed"]


class ReferenceLengths(StoppingCriteria):
    """Random weights never end a reply, so each stops where its reference does."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths = torch.tensor(lengths, device=DEVICE)

    def __call__(self, input_ids: Tensor, scores: Tensor, **kwargs: Any) -> Tensor:
        return input_ids.shape[1] > self.lengths


def build(options: argparse.Namespace) -> tuple[MikeModel, MikeProcessor]:
    set_verbosity_error()
    disable_progress_bar()
    return building.build(parse_arguments(options.flags))


class Reply(NamedTuple):
    selection_seconds: float
    seconds: float  # with the selection's
    picks: Tensor


def reply(
    model: MikeModel, processor: MikeProcessor, conversation: Conversation, precision: str, cache: VectorCache
) -> Reply:
    cached_tokens.cache_clear()
    with torch.autocast(DEVICE, torch.bfloat16, enabled=precision == "bf16"):
        processing, batch = timed(lambda: processor(conversation).to(DEVICE))
        selecting, selection = timed(lambda: model.select(batch, vector_cache=cache))
        stop = [ReferenceLengths([len(target) for target in batch.targets])]
        replying, _ = timed(lambda: model.generate(batch, selection.picks, stopping_criteria=stop))
    return Reply(processing + selecting, processing + selecting + replying, selection.picks)


def plain_reply(model: MikeModel, processor: MikeProcessor, conversation: Conversation) -> Tensor:
    plain_pass = PlainPass(model, processor(conversation).to(DEVICE), EVALUATION_POOL)
    picks = plain_pass.select()
    plain_pass.generate(picks)
    return picks


@torch.no_grad()
def inference(options: argparse.Namespace, conversations: list[Conversation]) -> tuple[dict[str, float], bool]:
    """Return the seconds a conversation, and whether our fp32 picks are the baseline's.

    The paths take turns, so that a busy machine slows them alike.
    """
    model, processor = build(options)
    models = dict.fromkeys(["fp32", "bf16"] if options.bf16 else ["fp32"], model)
    if options.int8:
        models["int8"], _ = build(options)
        use_int8(models["int8"], processor)
    floor = SentenceTransformer(options.encoder, device=DEVICE)
    floor.max_seq_length = SENTENCE_TOKENS

    floor.encode(["Warm up."] * 32)
    for precision, ours in models.items():
        reply(ours, processor, WARM_UP, precision, VectorCache())

    seconds: dict[str, float] = defaultdict(float)
    same_picks = True
    for conversation in conversations:
        batch = processor(conversation)
        baseline, expected = timed(plain_reply, model, processor, conversation)
        seconds["baseline"] += baseline
        for precision, ours in models.items():
            cache = VectorCache()
            fresh = reply(ours, processor, conversation, precision, cache)
            same_picks &= precision != "fp32" or fresh.picks.equal(expected)
            known, cache = cache, VectorCache()
            cache.store(known.lookup({*chain(*ours.texts_to_encode(batch))} - {*batch.utterances}).items())
            seconds[precision] += fresh.seconds
            seconds[f"{precision}_selection"] += fresh.selection_seconds
            seconds[f"{precision}_encoded"] += reply(ours, processor, conversation, precision, cache).seconds
        texts = [processor.tokenizer.decode(tokens[1:-1]) for tokens in dict.fromkeys(batch.sentences)]
        seconds["floor"] += timed(floor.encode, texts)[0]
    return {name: total / len(conversations) for name, total in seconds.items()}, same_picks


def training(options: argparse.Namespace, conversations: list[Conversation], path: TrainingPath) -> tuple[float, float]:
    """Return the seconds a step of one conversation, and the peak gigabytes. The first step only warms up."""
    model, processor = build(options)
    plain = path == "baseline"
    if path == "checkpointed":
        model.activation_checkpointing_enable()
    with TemporaryDirectory() as folder:
        args = MikeTrainingArguments(folder, bf16=False, train_pool_size=TRAINING_POOL, data_seed=0)
        trainer = MikeTrainer(model, args, processor)
    optimizer = torch.optim.Adam(model.parameters(), args.learning_rate) if plain else trainer.create_optimizer()

    def step(conversation: Conversation) -> None:
        inputs = trainer.data_collator([Example(0, conversation)])
        inputs["batch"] = inputs["batch"].to(DEVICE)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=options.bf16 and not plain):
            loss = (
                PlainPass(model, inputs["batch"], TRAINING_POOL).loss()
                if plain
                else trainer.compute_loss(model, inputs)
            )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), args.max_grad_norm)
        optimizer.step()
        optimizer.zero_grad()

    model.train()
    step({**conversations[0], "turns": conversations[0]["turns"][:1]})
    return statistics.mean(timed(step, conversation)[0] for conversation in conversations), peak_gigabytes(DEVICE)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--recipe", default="wow", help="The model; by default of the paper's size.")
    parser.add_argument("--data", help="Labelled conversations in JSON Lines, instead of the recipe's test split.")
    parser.add_argument("--conversations", type=int, default=3, help="How many, evenly spaced through the data.")
    parser.add_argument("--bf16", action=argparse.BooleanOptionalAction, default=has_fast_bf16(DEVICE))
    parser.add_argument("--int8", action=argparse.BooleanOptionalAction, default=DEVICE == "cpu")
    options, flags = parser.parse_known_args()
    options.flags = [*flags, f"--recipe={options.recipe}", *([f"--test_file={options.data}"] if options.data else [])]
    job = parse_arguments(options.flags)
    options.encoder, (split, *_) = job.model.encoder, load_splits(job.data).tests.values()
    count = min(options.conversations, len(split))
    conversations = [split[number * len(split) // count] for number in range(count)]

    seconds, same_picks = in_own_process(inference, options, conversations)
    fastest = min((precision for precision in PRECISIONS if precision in seconds), key=seconds.__getitem__)
    plain_step, plain_memory = in_own_process(training, options, conversations, "baseline")
    step, memory = in_own_process(training, options, conversations, "ours")
    checkpointed_step, checkpointed_memory = in_own_process(training, options, conversations, "checkpointed")
    results = {
        "inference_speedup": seconds["baseline"] / seconds[fastest],
        "training_speedup": plain_step / step,
        "selection_over_floor": seconds[f"{fastest}_selection"] / seconds["floor"],
        "inference_speedup_fp32": seconds["baseline"] / seconds["fp32"],
        "inference_speedup_encoded": seconds["baseline"] / seconds[f"{fastest}_encoded"],
        "training_memory_share": memory / plain_memory,
        "checkpointed_speedup": plain_step / checkpointed_step,
        "checkpointed_memory_share": checkpointed_memory / plain_memory,
        "same_picks_in_fp32": same_picks,
        "ours_seconds": seconds[fastest],
        **{f"{name}_seconds": value for name, value in seconds.items()},
        "baseline_step_seconds": plain_step,
        "step_seconds": step,
        "checkpointed_step_seconds": checkpointed_step,
        "baseline_step_gigabytes": plain_memory,
        "step_gigabytes": memory,
        "checkpointed_step_gigabytes": checkpointed_memory,
        "turns": sum(len(conversation["turns"]) for conversation in conversations),
        "precision": fastest,
        "training_precision": "bf16" if options.bf16 else "fp32",
        "device": DEVICE,
        "threads": torch.get_num_threads(),
    }
    results = {name: round(value, 3) if isinstance(value, float) else value for name, value in results.items()}
    print(*(f"{name:30}{value}" for name, value in results.items()), json.dumps(results), sep="\n")


if __name__ == "__main__":
    main()
