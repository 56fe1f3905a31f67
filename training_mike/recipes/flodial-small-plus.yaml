# MIKe+'s selector on FloDial, with a gate that learns from no label and no rule about questions.
dataset_name: flodial-small
output_dir: mike-flodial-small-plus

encoder: sentence-transformers/all-MiniLM-L6-v2
freeze_encoder: true
pooling: unit
ungrounded_likeness: 7
score_scale: 10
max_sentence_tokens: 64
generator: none

selector: mike_plus
selector_settings: {separate_sides: true, gate_scale: 3}
isle_weight: 1.5
train_pool_size: 512  # whole pools, in which sentences have their neighbours

learning_rate: 1e-3
relations_learning_rate: 5e-3
weight_decay: 0.01
lr_scheduler_type: linear
max_grad_norm: 1.0
num_train_epochs: 6
global_batch_size: 8
bf16: false
