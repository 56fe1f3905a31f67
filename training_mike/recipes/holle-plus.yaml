# MIKe+ with base-size models on Holl-E. Pass its folder as --data_dir.
extends: wow-plus
dataset_name: holle
output_dir: mike-holle-plus
drop_last_wizard_turn: false
