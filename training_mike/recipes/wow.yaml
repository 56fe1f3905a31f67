# The paper's settings on Wizard of Wikipedia, for one 24 GB GPU.
dataset_name: wow
output_dir: mike-wow
drop_last_wizard_turn: true

encoder: google-bert/bert-base-uncased
generator: copy
turn_layers: 5
decoder_layers: 5
attention_heads: 2

learning_rate: 2e-5
max_grad_norm: 0.4
num_train_epochs: 10
global_batch_size: 4
train_pool_size: 32
isle_weight: 0.5
