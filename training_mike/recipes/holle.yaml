# The paper's settings on Holl-E. Pass its folder as --data_dir.
extends: wow
dataset_name: holle
output_dir: mike-holle
drop_last_wizard_turn: false
