"""All that travels with a checkpoint. Importing this registers MIKe with the Auto classes.

The files here are copied, flat, beside the weights, so they import each other only as `from .sibling import Name`.
"""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .batch import ConversationBatch
from .configuration_mike import MikeConfig
from .errors import InputError
from .modeling_mike import GENERATORS, SELECTORS, MikeModel, MikeOutput
from .pipeline_mike import PIPELINE_TASK, KnowledgeGroundedChatPipeline
from .prediction import HISTORY_MODES, Prediction, predict
from .processing_mike import MikeProcessor
from .vector_cache import VectorCache

AutoConfig.register(MikeConfig.model_type, MikeConfig)
AutoModel.register(MikeConfig, MikeModel)
AutoProcessor.register(MikeConfig, MikeProcessor)
MikeConfig.register_for_auto_class()
MikeModel.register_for_auto_class("AutoModel")
MikeProcessor.register_for_auto_class("AutoProcessor")
PIPELINE_REGISTRY.register_pipeline(PIPELINE_TASK, KnowledgeGroundedChatPipeline, pt_model=AutoModel, type="text")

__all__ = [
    "GENERATORS",
    "HISTORY_MODES",
    "SELECTORS",
    "ConversationBatch",
    "InputError",
    "KnowledgeGroundedChatPipeline",
    "MikeConfig",
    "MikeModel",
    "MikeOutput",
    "MikeProcessor",
    "Prediction",
    "VectorCache",
    "predict",
]
