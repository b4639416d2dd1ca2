#!/usr/bin/env bash
# Starts a SLURM controller and two compute nodes, prints "ready", and lasts until its input closes.
# Usage: slurm_daemons.sh FOLDER [READ_ONLY_FOLDER...]
#
# It runs in namespaces of its own: the only network is loopback, the machine's /etc/slurm and
# munge key are untouched, and every process ends with this one.
set -euo pipefail
if [[ $$ != 1 ]]; then
    exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
folder=$1
shift

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Name look-ups fail on a host that has only 127.0.0.1.

# The default places, since the executor drops SLURM_CONF from a job's environment.
mount -t tmpfs tmpfs /etc/slurm
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge /run/slurm
for path in "$@"; do
    mount --bind -o ro "$path" "$path"
done

cat > /etc/slurm/slurm.conf << END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
SlurmdPidFile=/run/slurm/%n.pid
SlurmctldLogFile=$folder/controller.log
SlurmdLogFile=$folder/%n.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=DEFAULT CPUs=1 RealMemory=8000
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002
PartitionName=main Nodes=ALL Default=YES State=UP
END

mungekey --create --keyfile /run/munge/key
munged --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd -N one
slurmd -N two

for _ in {1..60}; do
    if [[ $(sinfo --noheader --states idle --format %D) == 2 ]]; then
        echo ready
        read -r _ || true
        exit
    fi
    sleep 0.5
done
tail "$folder"/*.log >&2
exit 1
