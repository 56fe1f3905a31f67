# MIKe+ with base-size models on Wizard of Wikipedia, for one GPU.
extends: mike-plus-cpu
dataset_name: wow
output_dir: mike-wow-plus
drop_last_wizard_turn: true

encoder: sentence-transformers/all-mpnet-base-v2
generator: google/flan-t5-base
generator_epochs: 2
generator_learning_rate: 1e-4
