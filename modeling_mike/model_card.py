"""The README that goes to the Hub with a checkpoint."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from .configuration_mike import MikeConfig

METRIC_NAMES = {
    "recall_at_1": "R@1",
    "bleu4": "BLEU-4",
    "meteor": "METEOR",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "f1": "F1",
    "initiative_macro_f1": "Initiative macro-F1",
}

TEMPLATE = """# MIKe: knowledge-grounded chat

At each turn this model picks one sentence from the knowledge that you give it, and writes a reply from it.

## Use

```python
{usage}
```

## Training

{facts}

## Scores

{scores}

## Limits

- A reply can misstate its sentence, or add to it. Show users the source, which the pipeline returns.
- The model can only pick among the sentences given, and does not check that they are true.
- It knows the language and style of its training data, and carries the biases of that data and of its base models,
  whose licences also apply to it.
- Scores compare only on the same data and with the same history mode: `gold` gives the model the reference picks
  and replies of earlier turns, `predicted` only the replies, and `generated` neither, as in live chat.

## Citation

```bibtex
@inproceedings{{meng2021initiative,
  title = {{Initiative-Aware Self-Supervised Learning for Knowledge-Grounded Conversations}},
  author = {{Meng, Chuan and Ren, Pengjie and Chen, Zhumin and Ren, Zhaochun and Xi, Tengxiao and de Rijke, Maarten}},
  booktitle = {{SIGIR}},
  year = {{2021}},
  doi = {{10.1145/3404835.3462824}}
}}
```
"""

USAGE = """{imports}from transformers import pipeline

chat = pipeline("knowledge-grounded-chat", model={name!r}, trust_remote_code=True)
knowledge = ["Skiing is about five thousand years old.", "Early skis were cut from wood."]
out = chat({{"messages": [{{"role": "user", "content": "Is skiing old?"}}], "knowledge": knowledge}}{arguments})
print(out["generated_text"], out["knowledge"])"""


class Score(NamedTuple):
    data: str
    split: str
    history: str
    metric: str  # a key of METRIC_NAMES
    value: float


def as_code(text: Any) -> str:
    """A user's name for something, in a form that Markdown shows as it is."""
    return "`" + re.sub(r"[`|\s]+", " ", str(text)) + "`"


def model_card(config: MikeConfig, name: str) -> ModelCard:
    """The card of the checkpoint that users will load as `name`."""
    scores = [Score(**score) for score in config.scores or ()]
    metadata = ModelCardData(
        model_name=name,
        library_name="transformers",
        tags=["mike", "knowledge-grounded-chat", "conversational", "custom_code"],
        base_model=[base for base in config.base_models or () if re.fullmatch(r"\w[\w.-]*/[\w.-]+", base)] or None,
        eval_results=[_eval_result(score) for score in scores] or None,
    )
    facts: Mapping[str, Any] = {
        "Base models": ", ".join(config.base_models or ()),
        "Data": config.trained_on,
        "Recipe": config.recipe,
        "Selector": config.selector_type,
        "Ablation": config.ablation,
        "Generator": config.generator_type,
    }
    rows = [
        f"| {as_code(score.data)} | {as_code(score.split)} | {score.history} | {METRIC_NAMES[score.metric]} "
        f"| {score.value:.2f} |"
        for score in scores
    ]
    table = ["| Data | Split | History | Metric | Percent |", "|---|---|---|---|---|", *rows]
    body = TEMPLATE.format(
        usage=USAGE.format(
            name=name,
            imports="" if config.selector_type == "mike" else "import baselines_mike\n",
            arguments=", generate=False" if config.generator_type == "none" else "",
        ),
        facts="\n".join(f"- {label}: {as_code(value)}" for label, value in facts.items() if value),
        scores="\n".join(table) if scores else "None are recorded.",
    )
    return ModelCard(f"---\n{metadata.to_yaml()}\n---\n\n{body}")


def _eval_result(score: Score) -> EvalResult:
    return EvalResult(
        task_type="knowledge-grounded-chat",
        dataset_type=score.data,
        dataset_name=score.data,
        dataset_split=score.split,
        metric_type=score.metric,
        metric_name=f"{METRIC_NAMES[score.metric]} ({score.history} history)",
        metric_args={"history": score.history},
        metric_value=round(score.value, 2),
    )
