"""All that travels with a checkpoint. Importing this registers MIKe with the Auto classes.

The model, its selectors and generators, the processor and the pipeline live here, and import no other package of
ours. They are copied, flat, beside the weights, so they import each other only as `from .sibling import Name`.
This file is not copied, which is why each class states its own `_auto_class`.
"""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .batch import ConversationBatch
from .configuration_mike import InputError, MikeConfig
from .encoder import VectorCache
from .generators import Generator, ReplyInputs
from .modeling_mike import MikeModel, MikeOutput
from .pipeline_mike import PIPELINE_TASK, KnowledgeGroundedChatPipeline
from .prediction import HISTORY_MODES, Prediction, predict
from .processing_mike import MikeProcessor
from .registry import GENERATORS, SELECTORS
from .selection import Dialogue, Loss, Objective, Scores, Selector

AutoConfig.register(MikeConfig.model_type, MikeConfig)
AutoModel.register(MikeConfig, MikeModel)
AutoProcessor.register(MikeConfig, MikeProcessor)
PIPELINE_REGISTRY.register_pipeline(PIPELINE_TASK, KnowledgeGroundedChatPipeline, pt_model=AutoModel, type="text")

__all__ = [
    "GENERATORS",
    "HISTORY_MODES",
    "SELECTORS",
    "ConversationBatch",
    "Dialogue",
    "Generator",
    "InputError",
    "KnowledgeGroundedChatPipeline",
    "Loss",
    "MikeConfig",
    "MikeModel",
    "MikeOutput",
    "MikeProcessor",
    "Objective",
    "Prediction",
    "ReplyInputs",
    "Scores",
    "Selector",
    "VectorCache",
    "predict",
]
