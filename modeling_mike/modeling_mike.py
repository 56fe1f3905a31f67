"""The model: an encoder, a selector and a generator, joined at narrow seams."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

import torch
from huggingface_hub import CommitInfo, HfApi
from torch import Tensor, nn
from transformers import (
    AutoModel,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
    GenerationMixin,
    PreTrainedModel,
)
from transformers.utils import ModelOutput

from .batch import ABSENT, ConversationBatch, Tokens
from .configuration_mike import OWN_SELECTORS, MikeConfig
from .copy_generator import CopyGenerator
from .encoder import TextEncoder, VectorCache
from .errors import InputError
from .generation import Generator, ReplyInputs
from .mike_plus import MikePlusSelector
from .mixed_initiative import MixedInitiativeSelector
from .model_card import model_card
from .pipeline_mike import PIPELINE_TASK, KnowledgeGroundedChatPipeline
from .processing_mike import MikeProcessor
from .selection import Dialogue, InitiativeLogits, Loss, Objective, Scores, Selector
from .seq2seq_generator import Seq2SeqGenerator

SELECTORS: dict[str, type[Selector]] = {"mike": MixedInitiativeSelector, "mike_plus": MikePlusSelector}
GENERATORS: dict[str, Callable[..., Generator | None]] = {
    "copy": CopyGenerator,
    "seq2seq": Seq2SeqGenerator,
    "none": lambda *parts: None,
}


def look_up(kind: str, name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        hint = " The rival selectors need `import baselines_mike`." if tuple(known) == OWN_SELECTORS else ""
        raise InputError(f"Unknown {kind} {name!r}. Choose from {', '.join(known)}.{hint}")
    return known[name]


@dataclass
class MikeOutput(ModelOutput):
    loss: Tensor | None = None  # L_ks + L_g
    losses: dict[str, Loss] | None = None  # its parts
    initiative: InitiativeLogits | None = None  # for the ISLe losses, which `MikeTrainer` adds


class Selection(NamedTuple):
    scores: Scores
    places: Tensor  # [turns] each pick's place in its pool
    picks: Tensor  # [turns] each pick as a row of the batch's sentences


class MikeModel(PreTrainedModel, GenerationMixin):
    """Picks a sentence for each turn of a batch, and writes a reply from it.

    ```python
    batch = processor(conversations)
    model(batch).loss
    model.select(batch).scores.log_probs
    processor.batch_decode(model.generate(batch, num_beams=4))
    ```
    """

    config_class = MikeConfig
    config: MikeConfig
    base_model_prefix = "mike"
    main_input_name = "batch"
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def __init__(
        self, config: MikeConfig, encoder: PreTrainedModel | None = None, seq2seq: PreTrainedModel | None = None
    ) -> None:
        super().__init__(config)
        self.encoder = TextEncoder(config, encoder)
        self.selector = look_up("selector", config.selector_type, SELECTORS)(config)
        self.generator = look_up("generator", config.generator_type, GENERATORS)(config, self.encoder, seq2seq)
        self.post_init()
        # That looks for shared weights one level down, and a pretrained generator's lie deeper.
        self.all_tied_weights_keys = self.get_expanded_tied_weights_keys(all_submodels=True)

    @classmethod
    def from_parts(cls, encoder: str, seq2seq: str | None = None, **settings: Any) -> Self:
        """An untrained model around a pretrained encoder and, instead of the copy decoder, a pretrained generator."""
        reader = AutoModel.from_pretrained(encoder, dtype=torch.float32)
        if seq2seq:
            writer = AutoModelForSeq2SeqLM.from_pretrained(seq2seq, dtype=torch.float32)
            untied = writer.get_output_embeddings().weight is not writer.get_input_embeddings().weight
            settings |= {"generator_type": "seq2seq", "seq2seq": writer.config.to_dict(), "seq2seq_untied": untied}
            special_tokens = {
                name: value for name, value in vars(writer.generation_config).items() if name.endswith("_token_id")
            }
        else:
            writer, tokenizer = None, AutoTokenizer.from_pretrained(encoder)
            special_tokens = {
                "decoder_start_token_id": tokenizer.cls_token_id,
                "bos_token_id": tokenizer.cls_token_id,
                "eos_token_id": tokenizer.sep_token_id,
                "pad_token_id": tokenizer.pad_token_id,
            }
        # Copies of the parts' configurations, since nesting one resets its attention implementation.
        names = [name for name in (encoder, seq2seq) if name]
        model = cls(MikeConfig(encoder=reader.config.to_dict(), base_models=names, **settings), reader, writer)
        model.generation_config = GenerationConfig(**special_tokens, max_new_tokens=52)
        return model.eval()

    def save_pretrained(self, save_directory: str | Path, *args: Any, **kwargs: Any) -> None:
        # Saving copies this file and all that it imports, so the pipeline's code travels too.
        implementation = f"pipeline_mike.{KnowledgeGroundedChatPipeline.__name__}"
        self.config.custom_pipelines = {PIPELINE_TASK: {"impl": implementation, "pt": ["AutoModel"]}}
        super().save_pretrained(save_directory, *args, **kwargs)

    def push_to_hub(
        self,
        repo_id: str,
        processor: MikeProcessor | None = None,
        *,
        private: bool | None = None,
        token: str | bool | None = None,
        **commit: Any,
    ) -> CommitInfo:
        """Upload the weights, processor, code and a model card in one commit.

        The processor defaults to that of the checkpoint which the model was loaded from. `commit` takes the
        arguments of `upload_folder`, such as `commit_message`, `revision` and `create_pr`.
        """
        if processor is None and not self.name_or_path:
            raise InputError("This model was not loaded from a checkpoint, so pass its processor too.")
        processor = processor or MikeProcessor.from_pretrained(self.name_or_path, token=token)
        hub = HfApi(token=token)
        repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            processor.save_pretrained(folder)
            model_card(self.config, repo_id).save(Path(folder, "README.md"))
            return hub.upload_folder(repo_id=repo_id, folder_path=folder, **commit)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.MultiheadAttention):
            module._reset_parameters()
        elif callable(reset := getattr(module, "reset_parameters", None)):
            reset()

    def forward(
        self,
        batch: ConversationBatch,
        vector_cache: VectorCache | None = None,
        progress: float = 1.0,
        selector_loss: bool = True,
        generator_loss: bool = True,
    ) -> MikeOutput:
        """The training losses. `progress` is the share of training done, for selectors that train in stages."""
        objective, picks = Objective({}), batch.gold
        token_states: dict[Tokens, Tensor] = {}
        with self.selector.stage(self.encoder, progress):
            if selector_loss or (batch.gold == ABSENT).any():
                dialogue, token_states = self.encode(batch, vector_cache)
                picks = self.complete_history(dialogue, batch.gold)
            if selector_loss:
                with self.full_precision():
                    objective = self.selector.objective(dialogue, picks, progress)
            losses = dict(objective.losses)

            answered = [turn for turn, target in enumerate(batch.targets) if target]
            if generator_loss and objective.trains_generator and self.generator and answered:
                sources = picks if objective.reply_sources is None else objective.reply_sources
                inputs = self.reply_inputs(batch, answered, sources[answered], token_states)
                targets = [batch.targets[turn] for turn in answered]
                losses["reply"] = Loss(self.generator(inputs, targets), "reply_tokens")
        counts = batch.counts()
        loss = sum((part.mean(counts) for part in losses.values()), torch.zeros((), device=self.device))
        if not loss.requires_grad and self.training:
            # A batch can have nothing to teach, such as no labels, and must still allow a backward pass.
            loss = loss + 0 * next((weight.sum() for weight in self.parameters() if weight.requires_grad), 0)
        return MikeOutput(loss, losses, objective.initiative)

    @torch.no_grad()
    def select(
        self,
        batch: ConversationBatch,
        own_history: bool = False,
        turns: Tensor | None = None,
        vector_cache: VectorCache | None = None,
    ) -> Selection:
        """Pick for `turns` (all by default). Earlier turns count with their golds, unless `own_history`."""
        turns = batch.turns if turns is None else turns
        dialogue, _ = self.encode(batch, vector_cache)
        known = torch.full_like(batch.gold, ABSENT) if own_history else batch.gold
        # Nothing reads the pick of a conversation's last turn.
        history = self.complete_history(dialogue, known.masked_fill(batch.turn_numbers.roll(-1) == 0, 0))
        with self.full_precision():
            scores = self.selector(dialogue, history, turns)
        places = dialogue.best(scores.log_probs, turns)
        return Selection(scores, places, batch.candidates[turns, places])

    @torch.no_grad()
    def generate(
        self,
        batch: ConversationBatch,
        picks: Tensor | None = None,
        turns: Tensor | None = None,
        generation_config: GenerationConfig | None = None,
        **kwargs: Any,
    ) -> Any:
        """Reply at `turns` (all by default) from `picks` (the model's own by default).

        Takes the usual arguments of `generate()`, and returns what it does.
        """
        if self.generator is None:
            raise InputError("This model was trained without a generator: it can select sentences, but not reply.")
        turns = batch.turns if turns is None else turns
        picks = self.select(batch, turns=turns).picks if picks is None else picks
        settings = copy.deepcopy(generation_config or self.generation_config)
        others = settings.update(**kwargs)
        return self.generator.generate(self.reply_inputs(batch, turns.tolist(), picks, {}), settings, **others)

    def texts_to_encode(self, batch: ConversationBatch) -> list[list[Tokens]]:
        """In the order of `Dialogue`'s fields."""
        replies = batch.replies if self.selector.reads_replies else []
        names = [batch.titles, batch.topics] if self.selector.reads_titles else [[], []]
        return [batch.sentences, batch.utterances, replies, *names]

    def encode(self, batch: ConversationBatch, cache: VectorCache | None) -> tuple[Dialogue, dict[Tokens, Tensor]]:
        groups = self.texts_to_encode(batch)
        vectors, token_states = self.encoder([text for group in groups for text in group], cache)
        sentences, utterances, replies, titles, topics = vectors.to(self.dtype).split(list(map(len, groups)))
        dialogue = Dialogue(batch, sentences, utterances, replies, titles, topics, self.config.history_window)
        return dialogue, token_states

    @torch.no_grad()
    def complete_history(self, dialogue: Dialogue, known: Tensor) -> Tensor:
        """[turns] the `known` picks, with the model's own, in order, wherever one is ABSENT."""
        batch, picks, unknown = dialogue.batch, known.clamp(min=0), known == ABSENT
        for number in batch.turn_numbers[unknown].unique():
            turns = batch.turns[unknown & (batch.turn_numbers == number)]
            with self.full_precision():
                log_probs = self.selector.hindsight(dialogue, picks, turns)
            picks[turns] = batch.candidates[turns, dialogue.best(log_probs, turns)]
        return picks

    def full_precision(self) -> torch.autocast:
        """Selectors cost little, and half precision would tie their close scores."""
        return torch.autocast(self.device.type, enabled=False)

    @staticmethod
    def reply_inputs(
        batch: ConversationBatch, turns: list[int], picks: Tensor, token_states: dict[Tokens, Tensor]
    ) -> ReplyInputs:
        prompts = [batch.prompts[turn] for turn in turns]
        return ReplyInputs(prompts, [batch.sources[pick] for pick in picks.tolist()], token_states)
