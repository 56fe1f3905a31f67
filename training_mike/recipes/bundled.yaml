# The bundled model: the passage selector over a frozen encoder. `python -m bundling` supplies its data.
# A run that starts from `--model_name_or_path bundled` takes the training settings here too.
encoder: sentence-transformers/all-MiniLM-L6-v2
freeze_encoder: true
pooling: unit
ungrounded_likeness: 7
max_sentence_tokens: 80
max_utterance_tokens: 112
generator: none

selector: passages
selector_settings:
  adapter_rank: 24
  utterance_tokens: 112
  reads_moves: true
  reads_wording: true
  reranker_share: 0.0
  answer_threshold: 0.7
  decline_threshold: 0.8
ablation: no_isle  # Its gate learns from labels, which generated walks have by construction.
train_pool_size: 512  # whole pools, so that a turn's passages are read once for all epochs

learning_rate: 3e-3
weight_decay: 0.2
lr_scheduler_type: linear
max_grad_norm: 1.0
num_train_epochs: 4
global_batch_size: 12
bf16: false
