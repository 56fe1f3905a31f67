# mike-cpu's selector with the top of MiniLM fine-tuned, in a quarter of an hour on one core. It writes no replies.
extends: mike-cpu
freeze_encoder: false
trained_encoder_layers: 2
encoder_learning_rate: 1e-4

train_pool_size: 12  # every candidate now costs a pass through the encoder
learning_rate: 3e-4
num_train_epochs: 1
global_batch_size: 4

generator: none
