# Twice as long, for SKT+PIPM, which spends half of its training on a teacher.
extends: flodial-small
output_dir: mike-flodial-small-long
num_train_epochs: 20
