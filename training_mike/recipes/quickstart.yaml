extends: mike-plus-cpu
dataset_name: sample
output_dir: mike-quickstart
