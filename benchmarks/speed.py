"""Our path beside the plain baseline, at the paper's size, on the same conversations and weights.

    python benchmarks/speed.py --data test.jsonl.gz

Nothing is shared between conversations. The last line printed is JSON.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import Any

import torch
from measuring import in_own_process, peak_gigabytes, timed
from plain_baseline import EVALUATION_POOL, SENTENCE_TOKENS, TRAINING_POOL, PlainPass
from sentence_transformers import SentenceTransformer
from torch import Tensor
from transformers import StoppingCriteria
from transformers.generation import BaseStreamer
from transformers.utils.logging import disable_progress_bar, set_verbosity_error

from dataset_scripts import Conversation, load_conversations
from modeling_mike import KnowledgeGroundedChatPipeline, MikeModel, MikeProcessor, VectorCache
from modeling_mike.precision import has_fast_bf16
from modeling_mike.tokenizing import cached_tokens
from training_mike.collator import MikeCollator
from training_mike.sampling import Example
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
LIVE_POOL, LIVE_REPLY_TOKENS, LIVE_TURNS = 70, 24, 5


class ReferenceLengths(StoppingCriteria):
    """Random weights never end a reply, so each stops where its reference does."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.lengths = torch.tensor(lengths, device=DEVICE)

    def __call__(self, input_ids: Tensor, scores: Tensor, **kwargs: Any) -> Tensor:
        return input_ids.shape[1] > self.lengths


class Stopwatch(BaseStreamer):
    def __init__(self) -> None:
        self.times = [time.perf_counter()]

    def put(self, value: Tensor) -> None:
        self.times.append(time.perf_counter())

    def end(self) -> None:
        pass


def build(encoder: str) -> tuple[MikeModel, MikeProcessor]:
    set_verbosity_error()
    disable_progress_bar()
    torch.manual_seed(0)
    return MikeModel.from_parts(encoder).to(DEVICE), MikeProcessor.from_parts(encoder)


@torch.no_grad()
def inference(options: argparse.Namespace, conversations: list[Conversation]) -> dict[str, Any]:
    """Seconds a conversation. The paths take turns, so that a busy machine slows them alike."""
    model, processor = build(options.encoder)
    floor = SentenceTransformer(options.encoder, device=DEVICE)
    floor.max_seq_length = SENTENCE_TOKENS

    def plain(conversation: Conversation) -> Tensor:
        plain_pass = PlainPass(model, processor(conversation).to(DEVICE), EVALUATION_POOL)
        picks = plain_pass.select()
        plain_pass.generate(picks)
        return picks

    def ours(conversation: Conversation, bf16: bool, cache: VectorCache) -> tuple[float, float, Tensor]:
        cached_tokens.cache_clear()
        with torch.autocast(DEVICE, torch.bfloat16, enabled=bf16):
            processing, batch = timed(lambda: processor(conversation).to(DEVICE))
            selecting, selection = timed(lambda: model.select(batch, vector_cache=cache))
            stop = [ReferenceLengths([len(target) for target in batch.targets])]
            replying, _ = timed(lambda: model.generate(batch, selection.picks, stopping_criteria=stop))
        return processing + selecting, processing + selecting + replying, selection.picks

    seconds: Counter[str] = Counter()
    agreeing = []
    with torch.autocast(DEVICE, torch.bfloat16, enabled=options.bf16):
        floor.encode(["Warm up."] * 32)
    ours({**conversations[0], "knowledge": [], "turns": [{"utterance": "Hi"}]}, options.bf16, VectorCache())  # type: ignore
    for conversation in conversations:
        baseline, expected = timed(plain, conversation)
        cache = VectorCache()
        selection, total, picks = ours(conversation, options.bf16, cache)
        _, in_fp32, picks = ours(conversation, False, VectorCache()) if options.bf16 else (0, total, picks)
        agreeing += (picks == expected).tolist()

        batch = processor(conversation)
        for utterance in set(batch.utterances):
            del cache.vectors[utterance]
        encoded = ours(conversation, options.bf16, cache)[1]
        texts = [processor.tokenizer.decode(tokens[1:-1]) for tokens in dict.fromkeys(batch.sentences)]
        with torch.autocast(DEVICE, torch.bfloat16, enabled=options.bf16):
            encoding, _ = timed(floor.encode, texts)
        measured = {"baseline": baseline, "ours": total, "fp32": in_fp32, "encoded": encoded}
        seconds.update(measured | {"selection": selection, "floor": encoding})
    return {name: total / len(conversations) for name, total in seconds.items()} | {"same_picks": all(agreeing)}


def training(options: argparse.Namespace, conversations: list[Conversation], plain: bool) -> tuple[float, float]:
    """Seconds a step of one conversation, and peak gigabytes. The first step only warms up."""
    model, processor = build(options.encoder)
    collator = MikeCollator(processor, train_pool_size=TRAINING_POOL)
    with TemporaryDirectory() as folder:
        trainer = MikeTrainer(model, MikeTrainingArguments(folder, bf16=False), processor)
    optimizer = torch.optim.Adam(model.parameters(), 2e-5) if plain else trainer.create_optimizer()

    def step(conversation: Conversation) -> None:
        inputs = collator([Example(0, conversation)])
        inputs["batch"] = inputs["batch"].to(DEVICE)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=options.bf16 and not plain):
            loss = (
                PlainPass(model, inputs["batch"], TRAINING_POOL).loss()
                if plain
                else trainer.compute_loss(model, inputs)
            )
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.4)
        optimizer.step()
        optimizer.zero_grad()

    model.train()
    step({**conversations[0], "turns": conversations[0]["turns"][:1]})
    return statistics.mean(timed(step, conversation)[0] for conversation in conversations), peak_gigabytes(DEVICE)


def live_turn(options: argparse.Namespace, conversations: list[Conversation]) -> tuple[float, float]:
    """Median seconds to a MIKe+ reply's first and last token."""
    parts = options.live_encoder, options.live_generator
    model = MikeModel.from_parts(*parts, selector_type="mike_plus", pooling="unit")
    processor = MikeProcessor.from_parts(*parts, titles_apart=True, max_sentence_tokens=64)
    chat = KnowledgeGroundedChatPipeline(model=model, processor=processor, device=DEVICE)
    knowledge = [sentence for c in conversations for sentence in c["knowledge"]][:LIVE_POOL]
    utterances = [turn["utterance"] for c in conversations for turn in c["turns"]][: LIVE_TURNS + 1]
    length = {"min_new_tokens": LIVE_REPLY_TOKENS, "max_new_tokens": LIVE_REPLY_TOKENS}
    messages, watches = [], []
    for utterance in utterances:
        messages.append({"role": "user", "content": utterance})
        watches.append(Stopwatch())
        out = chat({"messages": messages, "knowledge": knowledge}, streamer=watches[-1], **length)
        messages.append({"role": "assistant", "content": out["generated_text"], "knowledge": out["knowledge"]})
    # The first turn encodes the pool, and a streamer's first token is the one that starts the decoder.
    first, last = (statistics.median(w.times[token] - w.times[0] for w in watches[1:]) for token in (2, -1))
    return first, last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", required=True, help="Labelled conversations in JSON Lines.")
    parser.add_argument("--conversations", type=int, default=3, help="How many, evenly spaced through the file.")
    parser.add_argument("--bf16", action=argparse.BooleanOptionalAction, default=has_fast_bf16(DEVICE))
    parser.add_argument("--encoder", default="google-bert/bert-base-uncased")
    parser.add_argument("--live_encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--live_generator", default="google/flan-t5-small")
    options = parser.parse_args()
    split = load_conversations("conversations", options.data)["train"]
    count = min(options.conversations, len(split))
    conversations = [split[number * len(split) // count] for number in range(count)]

    seconds = in_own_process(inference, options, conversations)
    plain_step, plain_memory = in_own_process(training, options, conversations, True)
    step, memory = in_own_process(training, options, conversations, False)
    first_token, last_token = in_own_process(live_turn, options, conversations)
    results = {
        "inference_speedup": seconds["baseline"] / seconds["ours"],
        "training_speedup": plain_step / step,
        "selection_over_floor": seconds["selection"] / seconds["floor"],
        "inference_speedup_fp32": seconds["baseline"] / seconds["fp32"],
        "inference_speedup_encoded": seconds["baseline"] / seconds["encoded"],
        "training_memory_share": memory / plain_memory,
        "same_picks_in_fp32": seconds.pop("same_picks"),
        **{f"{name}_seconds": value for name, value in seconds.items()},
        "baseline_step_seconds": plain_step,
        "step_seconds": step,
        "baseline_step_gigabytes": plain_memory,
        "step_gigabytes": memory,
        "live_first_token_seconds": first_token,
        "live_last_token_seconds": last_token,
        "turns": sum(len(conversation["turns"]) for conversation in conversations),
        "precision": "bf16" if options.bf16 else "fp32",
        "device": DEVICE,
        "threads": torch.get_num_threads(),
    }
    results = {name: round(value, 3) if isinstance(value, float) else value for name, value in results.items()}
    print(*(f"{name:28}{value}" for name, value in results.items()), json.dumps(results), sep="\n")


if __name__ == "__main__":
    main()
