# A first run, on a small sample of model-written conversations. Short enough to need no checkpoints.
extends: mike-plus-cpu
dataset_name: sample
output_dir: mike-quickstart

num_train_epochs: 16
generator_epochs: 2
generator_batch_size: 2
save_strategy: no
eval_strategy: no
