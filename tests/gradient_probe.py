"""Takes two steps in several ways, under `accelerate launch` or alone, and saves what each computed.

As a script, it then runs the job that its further arguments describe, which saves a second launch.
"""

import sys

import tiny
import torch

import run_mike
from dataset_scripts import load_conversations
from training_mike.inference import Inference
from training_mike.settings import MikeTrainingArguments
from training_mike.trainer import MikeTrainer

# Seven conversations in steps of five: two processes cannot share the first evenly, and one idles in the second.
STEP_SIZE = 5


def probe(encoder, data_file, folder, accumulation):
    """Plain gradient descent at rate 1, so that the weights' change is the gradient."""
    model, processor = tiny.build(encoder)
    conversations = load_conversations("conversations", data_file)["train"]
    args = MikeTrainingArguments(
        str(folder),
        global_batch_size=STEP_SIZE,
        per_device_eval_batch_size=3,
        gradient_accumulation_steps=accumulation,
        num_train_epochs=1,
        optim="sgd",
        learning_rate=1.0,
        max_grad_norm=0,
        train_pool_size=3,
        logging_steps=1,
        save_strategy="no",
        use_cpu=True,
        bf16=False,
        disable_tqdm=True,
    )
    trainer = MikeTrainer(model, args, processor, conversations, conversations)
    trainer.train()
    predictions = Inference(model, processor, args).predictions(conversations, generate=False)
    return {
        "world_size": args.world_size,
        "losses": [{k: v for k, v in logs.items() if k.endswith("loss")} for logs in trainer.state.log_history],
        "weights": model.state_dict(),
        "scores": trainer.evaluate(),
        "picks": [(p["id"], p["turn"], p["selected"]) for p in predictions],
    }


if __name__ == "__main__":
    encoder, data_file, folder, *job = sys.argv[1:]
    results = [probe(encoder, data_file, folder, accumulation) for accumulation in (1, 3)]
    torch.save(results, f"{folder}/{torch.distributed.get_rank()}.pt")
    run_mike.main(job)
