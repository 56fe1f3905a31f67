# The recipe of the comparison in docs/results.md: mike-cpu, with the paper's training pools.
extends: mike-cpu
train_pool_size: 32
