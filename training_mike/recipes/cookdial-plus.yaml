# The same on CookDial, where a user who asks about the last reply needs a selector that has read it.
extends: flodial-small-plus
dataset_name: cookdial
output_dir: mike-cookdial-plus
selector_settings: {separate_sides: false, gate_scale: 10}
learning_rate: 3e-4
num_train_epochs: 12
