# The same on CookDial, whose conversations are fewer and longer.
extends: flodial-small
dataset_name: cookdial
output_dir: mike-cookdial
num_train_epochs: 6
global_batch_size: 8
