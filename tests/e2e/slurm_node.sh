#!/bin/bash
# Run a command beside a SLURM cluster of one node, which stops when the command ends:
#
#     apt-get install slurm-wlm munge iproute2
#     tests/e2e/slurm_node.sh python -m pytest -n0 tests/e2e/slurm_sweeps.py
#
# It needs root. It has its own network, with only loopback, so no other machine can reach the daemons. It has its own
# process ids too, so no daemon or job outlives it. It neither reads nor changes the machine's own SLURM.
set -euo pipefail

if [[ $$ != 1 ]]; then
    exec unshare --net --pid --mount-proc --uts --kill-child bash "$0" "${@:?Give a command to run, such as bash.}"
fi

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # SLURM resolves no name on a machine whose only address is 127.0.0.1

home=$(mktemp -d -t slurm-node-XXXXXX)
chmod 755 "$home"  # munged refuses a socket that not everyone can reach
daemons=()
trap 'kill "${daemons[@]}" || true; wait; rm -rf "$home"' EXIT

export SLURM_CONF=$home/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
MailProg=/bin/true
MpiDefault=none
# Processes and their memory are polled, since control groups would change the machine.
ProctrackType=proctrack/linuxproc
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=2000
# Short waits, for the tests' sake.
KillWait=2
SchedulerParameters=sched_interval=1,batch_sched_delay=0
# A job in the partition "urgent" preempts the others.
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
SlurmctldParameters=preempt_send_user_signal
SlurmdParameters=config_overrides
NodeName=localhost CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
CONF

start() {
    "$@" >> "$home/log" 2>&1 &
    daemons+=($!)
}

wait_until() {
    for _ in {1..60}; do
        "$@" && return
        sleep 0.5
    done
    cat "$home/log" >&2
    echo "The node did not start." >&2
    exit 1
}

is_idle() { [[ $(sinfo --noheader --partition=main --format=%T 2>&1) == idle ]]; }

mungekey --create --keyfile="$home/munge.key"
start munged --foreground --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munged.seed"
wait_until test -S "$home/munge.socket"
start slurmctld -D
start slurmd -D
wait_until is_idle

"$@"
