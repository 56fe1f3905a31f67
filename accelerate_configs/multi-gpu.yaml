# One machine with four GPUs. For another number, add --num_processes before run_mike.py.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 4
gpu_ids: all
