# Holl-E as the authors' code trains it: for 15 epochs, where the paper says 10.
extends: holle
output_dir: mike-holle-authors
num_train_epochs: 15
