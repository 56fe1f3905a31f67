"""Every flag of run_mike.py, which is also every key of a recipe. The defaults are the paper's."""

import logging
import math
import os
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import torch
from transformers import TrainingArguments
from transformers.integrations import get_available_reporting_integrations

from modeling_mike import HISTORY_MODES, InputError
from modeling_mike.configuration_mike import ABLATIONS, EXTRACTOR, POOLINGS, RERANKER
from modeling_mike.pretrained import default_device, has_fast_bf16

SCHEDULES_THAT_VALIDATE = ("reduce_lr_on_plateau", "greedy")
# The flags of `TrainingArguments` that would promise another result or break the run, and those that change nothing.
REFUSED = {
    "label_smoothing_factor": "each selector defines its own loss",
    **dict.fromkeys(["fsdp", "deepspeed", "parallelism_config"], "prediction needs the whole model on each device"),
    "remove_unused_columns": "the collator reads whole conversations",
    "include_num_input_tokens_seen": "a batch holds ragged texts, not one tensor of tokens",
    "ddp_static_graph": "a batch can leave some parts unused",
}
WITHOUT_EFFECT = """train_sampling_strategy length_column_name average_tokens_across_devices use_liger_kernel
    liger_kernel_config use_cache fsdp_config hub_always_push label_names prediction_loss_only batch_eval_metrics
    eval_accumulation_steps eval_do_concat_batches eval_use_gather_object"""

warn_once = cache(logging.getLogger(__name__).warning)


def flag(default: Any, description: str, **options: Any) -> Any:
    return field(default=default, metadata={"help": description, **options})


@dataclass
class ModelArguments:
    """The architecture. `MikeConfig` and `MikeProcessor` describe each setting in full."""

    model_name_or_path: str | None = flag(None, "A trained checkpoint to evaluate or fine-tune.")
    model_revision: str | None = flag(None, "Its branch, tag or commit; --hub_revision, unless that is pushed to.")
    imports: list[str] | None = field(default=None, metadata={"help": "Python files that add a selector or generator."})
    int8: bool = flag(False, "Run an encoder that does not learn, and any readers, in int8 on the CPU.")
    encoder: str = flag("google-bert/bert-base-uncased", "Any BERT-like model.")
    generator: str = flag("copy", "copy (the paper's decoder), none, a seq2seq or decoder-only model, or your own.")
    selector: str = flag("mike", "mike, mike_plus, passages, a rival (see docs/baselines.md), or your own.")
    selector_settings: dict | None = field(default=None, metadata={"help": 'Its own settings, as in {"size": 8}.'})
    reranker: str = flag(RERANKER, "For passages, any encoder or cross-encoder; for reading, a cross-encoder.")
    extractor: str = flag(EXTRACTOR, "For reading: a model that marks an answer's span, or finds none.")
    ablation: str | None = flag(None, "Remove a part of MIKe.", choices=ABLATIONS)
    freeze_encoder: bool = flag(False, "Keep the encoder's weights, and compute each text's vector once.")
    pooling: str = flag("sqrt_length", "How token states become a vector.", choices=POOLINGS)
    score_scale: float = flag(1.0, "Multiplies the dot product of utterance and sentence.")
    history_scale: float = flag(1.0, "Multiplies the summaries of earlier picks.")
    identity_init: bool = flag(False, "Start the selectors' projections at the identity.")
    question_prior: float = flag(0.0, "Beyond the paper: how much a question sways the gate's pseudo label.")
    ungrounded_likeness: float | None = flag(None, "A reply less like every sentence than this used none of them.")
    no_knowledge_penalty: float = flag(0.0, "For our own selectors: lowers the score of picking nothing.")
    repeat_penalty: float = flag(0.0, "Likewise, of picking a sentence again.")
    history_window: int = flag(8, "Earlier turns that a selector reads in order.")
    turn_layers: int = flag(5, "Depth of each Transformer over earlier picks.")
    decoder_layers: int = flag(5, "Depth of the copy decoder.")
    attention_heads: int = flag(2, "Heads of those Transformers.")
    dropout: float = flag(0.1, "Dropout in those Transformers.")
    max_utterance_tokens: int = flag(52, "An utterance keeps this many of its last tokens.")
    max_sentence_tokens: int = flag(34, "A sentence keeps this many of its first tokens.")
    max_reply_tokens: int = flag(52, "So does a reply.")
    max_prompt_tokens: int | None = flag(None, "A pretrained generator reads this much dialogue, and of the sentence.")
    query_prefix: str | None = flag(None, "What the encoder reads before an utterance, if its files do not say.")
    passage_prefix: str | None = flag(None, "Likewise, before a sentence.")


@dataclass
class DecodingArguments:
    """Saved in the checkpoint's generation settings."""

    num_beams: int | None = flag(None, "Beams to search; greedy by default.")
    no_repeat_ngram_size: int | None = flag(None, "Never repeat this many tokens in a row.")
    banned_openings: list[str] | None = field(default=None, metadata={"help": "Words that no reply may open with."})
    min_new_tokens: int | None = flag(None, "The shortest reply.")
    max_new_tokens: int | None = flag(None, "The longest reply; --max_reply_tokens by default.")


@dataclass
class DataArguments:
    train_file: str | None = flag(None, "Conversations in JSON Lines; see docs/data.md.")
    validation_file: str | None = flag(None, "Conversations that choose the best checkpoint.")
    test_file: str | None = flag(None, "Conversations to predict and score.")
    dataset_name: str | None = flag(None, "Instead of files: a corpus of docs/data.md, a Hub id or a Parquet folder.")
    data_dir: str | None = flag(None, "A local copy of that dataset.")
    drop_last_wizard_turn: bool = flag(False, "For wow: drop the turns that the published figures drop.")
    max_train_samples: int | None = flag(None, "Train on only the first so many conversations.")
    max_eval_samples: int | None = flag(None, "Likewise for each validation split.")
    max_predict_samples: int | None = flag(None, "Likewise for each test split.")
    predictions_file: str | None = flag(None, "Score this output of any system, instead of running a model.")


@dataclass
class MikeTrainingArguments(TrainingArguments):
    """These add MIKe's own settings to `TrainingArguments`, and default to the paper's."""

    isle_weight: float = flag(0.5, "λ, the weight of ISLe's two losses.")
    initiative_weight: float = flag(0.0, "Weight of a loss on the training data's initiative labels.")
    train_pool_size: int = flag(32, "Candidates in a training pool, resampled each epoch.")
    title_dropout: float = flag(0.0, "Share of training conversations that lose their titles.")
    topic_dropout: float = flag(0.0, "Share of training conversations that lose their topic.")
    subject_change_rate: float = flag(0.0, "Share of training conversations that go on with the opening of another.")
    min_grounding: float = flag(0.0, "Learn only from replies with this share of content words from their sentence.")
    trained_encoder_layers: int | None = flag(None, "Fine-tune only this many of the encoder's last layers.")
    encoder_learning_rate: float | None = flag(None, "The encoder's own learning rate.")
    relations_learning_rate: float | None = flag(None, "The learning rate of mike_plus's small networks.")
    generator_learning_rate: float | None = flag(None, "The generator's own learning rate.")
    generator_epochs: float | None = flag(None, "Train the generator after the selector, for this long.")
    generator_batch_size: int | None = flag(None, "Replaces the batch size, global or per device, in that stage.")
    global_batch_size: int | None = flag(None, "Conversations in each update, whatever the number of processes.")
    history: str = flag("gold", "What a predicted turn knows of earlier ones.", choices=HISTORY_MODES)
    generate: bool = flag(True, "Write replies when predicting.")
    from_gold: bool = flag(False, "Write them from the gold sentence, to judge the generator alone.")
    vector_cache_dir: str | None = flag(None, "Keep a frozen encoder's vectors here, for later runs.")
    license: str | None = flag(None, "The licence for the model card, such as apache-2.0, if the data allows it.")
    overwrite_output_dir: bool = flag(False, "Replace another run's model or results in --output_dir.")

    use_cpu: bool = flag(None, "Leave any GPU unused. By default only CUDA is used; false allows any accelerator.")
    do_eval: bool = flag(False, "Predict and score the validation splits.")
    bf16: bool = flag(None, "Train in bf16. By default, wherever the hardware is fast at it.")
    learning_rate: float = flag(2e-5, "Adam's learning rate.")
    lr_scheduler_type: str = flag("constant", "The learning rate's schedule.")
    max_grad_norm: float = flag(0.4, "Clip the gradient to this norm.")
    num_train_epochs: float = flag(10.0, "Passes over the training data.")
    per_device_train_batch_size: int = flag(4, "Conversations a device in each training step.")
    per_device_eval_batch_size: int = flag(32, "Conversations that a device predicts at once.")
    logging_steps: float = flag(100, "Log the losses this often.")
    save_strategy: str = flag("epoch", "When to save checkpoints.", choices=("no", "steps", "epoch", "best"))
    save_total_limit: int | None = flag(2, "Checkpoints to keep; the best is always one of them.")
    metric_for_best_model: str | None = flag("recall_at_1", "The validation score that chooses the checkpoint.")
    remove_unused_columns: bool = flag(False, "Must stay off: the collator reads whole conversations.")
    ddp_find_unused_parameters: bool | None = flag(True, "Needed, since a batch can leave some parts unused.")

    def __post_init__(self) -> None:
        self._check_stock_flags()
        # Without `use_cpu`, several CPU processes would each train alone.
        if self.use_cpu is None:
            self.use_cpu = default_device().type == "cpu"
        accelerator = None if self.use_cpu else torch.accelerator.current_accelerator(check_available=True)
        self.use_cpu = accelerator is None
        # The launcher sends "no" by default, so that counts as no choice.
        if self.bf16 is None and not self.fp16 and (precision := os.getenv("ACCELERATE_MIXED_PRECISION", "no")) != "no":
            self.bf16, self.fp16 = precision == "bf16", precision == "fp16"
        elif self.bf16 is None:
            self.bf16 = not self.fp16 and has_fast_bf16(accelerator.type if accelerator else "cpu")
        if self.greater_is_better is None and self.deciding_metric == "perplexity":
            self.greater_is_better: bool | None = False
        # Validating between epochs does not mean that a full evaluation was asked for.
        do_eval = self.do_eval
        super().__post_init__()
        self.do_eval = do_eval
        for name in set(self.report_to) - set(get_available_reporting_integrations()):
            raise InputError(f"--report_to {name} is not available: check the name, and install its package.")
        if self.accelerator_config.split_batches or self.accelerator_config.dispatch_batches:
            raise InputError("--accelerator_config cannot split or dispatch batches: they are ragged.")
        if self.global_batch_size:
            self._split_global_batch(self.global_batch_size)
        if self.lr_scheduler_type in SCHEDULES_THAT_VALIDATE:
            # These schedules otherwise take a rising score for a worsening one.
            mode = "max" if self.greater_is_better else "min"
            self.lr_scheduler_kwargs: Any = {"mode": mode} | (self.lr_scheduler_kwargs or {})

    def _check_stock_flags(self) -> None:
        for each in fields(self):
            # `dataclasses.replace` hands back values that the base class has rewritten: None as False, for one.
            value = getattr(self, each.name)
            if value != each.default and (each.default is True or (value and value != "no")):
                if each.name in REFUSED:
                    raise InputError(f"--{each.name} is not supported: {REFUSED[each.name]}.")
                if each.name in WITHOUT_EFFECT.split():
                    warn_once(f"--{each.name} has no effect: MIKe batches, evaluates and uploads in its own way.")

    def _split_global_batch(self, size: int) -> None:
        self.per_device_train_batch_size = math.ceil(size / (self.world_size * self.gradient_accumulation_steps))
        if self.batch_slots > size and self.world_size > 1 and self.process_index == 0:
            warn_once(
                f"A batch of {size} conversations cannot be split evenly between {self.world_size} processes, so some "
                f"will idle. --global_batch_size {self.batch_slots} would use them all, but make fewer updates."
            )

    @property
    def n_gpu(self) -> int:
        """Use one GPU a process, since DataParallel cannot split a ragged batch. Several need `accelerate launch`."""
        return min(super().n_gpu, 1)

    @property
    def batch_slots(self) -> int:
        """Count the conversations that the processes have room for in one update."""
        return self.per_device_train_batch_size * self.world_size * self.gradient_accumulation_steps

    @property
    def sampling_seed(self) -> int:
        return self.seed if self.data_seed is None else self.data_seed

    @property
    def quiet(self) -> bool:
        """Say whether this process hides its progress bars."""
        return self.disable_tqdm or self.process_index > 0

    @property
    def deciding_metric(self) -> str | None:
        return self.metric_for_best_model and self.metric_for_best_model.removeprefix("eval_")

    @property
    def half_precision_in_evaluation(self) -> torch.dtype | None:
        return torch.bfloat16 if self.bf16_full_eval else torch.float16 if self.fp16_full_eval else None


# The least and the greatest value of each flag. Past them a run would fail late, or never end.
_RANGES = {
    (0, 1): "dropout title_dropout topic_dropout subject_change_rate min_grounding",
    (0, 1e4): "isle_weight initiative_weight score_scale history_scale question_prior",
    (0, 1e3): "generator_epochs no_knowledge_penalty repeat_penalty weight_decay dataloader_num_workers",
    (0, 1e30): "learning_rate encoder_learning_rate generator_learning_rate relations_learning_rate",
    (1e-6, 1e4): "num_train_epochs",
    (1, 256): "history_window turn_layers decoder_layers attention_heads num_beams trained_encoder_layers",
    (8, 500): "max_utterance_tokens max_sentence_tokens max_reply_tokens max_prompt_tokens",
    (1, 1e12): "max_train_samples max_eval_samples max_predict_samples",
    (0, 511): "no_repeat_ngram_size min_new_tokens",
    (1, 511): "max_new_tokens",
    (1, 4096): "per_device_train_batch_size per_device_eval_batch_size generator_batch_size global_batch_size",
    (1, 1e4): "gradient_accumulation_steps",
    (2, 20_000): "train_pool_size",
    (0, 2**32 - 1): "seed",
}
LIMITS = {name: limits for limits, names in _RANGES.items() for name in names.split()}
