extends: mike-cpu
generator: google/flan-t5-small
generator_epochs: 1
generator_learning_rate: 3e-4
generator_batch_size: 4
min_grounding: 0.5
