# The paper's model, trained as the paper does, around an encoder that two cores can afford.
dataset_name: flodial-small
output_dir: mike-flodial-small

encoder: sentence-transformers/paraphrase-MiniLM-L3-v2
pooling: unit
score_scale: 20
history_scale: 0.2
identity_init: true
turn_layers: 1
generator: copy
decoder_layers: 1

learning_rate: 1e-3
encoder_learning_rate: 2e-4
lr_scheduler_type: linear
warmup_steps: 10
max_grad_norm: 1.0
isle_weight: 1
num_train_epochs: 10
global_batch_size: 16
save_strategy: best
