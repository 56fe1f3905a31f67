# The paper's architecture, small enough for two cores: a frozen MiniLM, and fewer layers.
encoder: sentence-transformers/all-MiniLM-L6-v2
freeze_encoder: true
pooling: unit
ungrounded_likeness: 7
score_scale: 20
history_scale: 0.2
identity_init: true
turn_layers: 1

train_pool_size: 128
learning_rate: 2e-4
lr_scheduler_type: linear
warmup_steps: 10
max_grad_norm: 1.0
num_train_epochs: 8
global_batch_size: 8

generator: copy
decoder_layers: 2
generator_epochs: 2
generator_learning_rate: 1e-3
generator_batch_size: 4
min_grounding: 0.5  # on little data, this is what gets the decoder to copy
no_repeat_ngram_size: 1  # so small a decoder keeps pointing at the same word
min_new_tokens: 16
max_new_tokens: 32
