# Sends the jobs to SLURM. docs/cluster.md explains it; options on the command line override it.
executor: slurm
jobs: 100  # queued or running at once
max-jobs-per-timespan: 5/1s
local-cores: 2  # for the trivial rules, which stay on the machine that submits
scheduler: greedy

# Each new attempt asks for twice the memory and time.
retries: 2
rerun-incomplete: true
latency-wait: 60  # seconds for a node's files to appear on a shared disk

# Snakemake keeps its source cache in the home folder if it takes that cache to be shared.
shared-fs-usage: [input-output, persistence, software-deployment, sources, storage-local-copies]

# On a cluster without accounting, sacct would wait for ever.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 20
# Otherwise a shell expands any $ in a path.
slurm-pass-command-as-script: true

# default-resources:
#   slurm_account: my_lab
#   slurm_partition: short
