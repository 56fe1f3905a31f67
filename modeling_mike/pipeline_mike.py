"""The `knowledge-grounded-chat` pipeline."""

from transformers import Pipeline

PIPELINE_TASK = "knowledge-grounded-chat"


class KnowledgeGroundedChatPipeline(Pipeline):
    _load_processor = True
