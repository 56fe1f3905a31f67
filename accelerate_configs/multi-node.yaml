# Two machines with four GPUs each, which share --output_dir. On each, add before run_mike.py:
#   --machine_rank 0 (or 1) --main_process_ip ADDRESS_OF_MACHINE_0
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 8
gpu_ids: all
main_process_port: 29500
rdzv_backend: static
same_network: true
