#!/bin/bash
# One farm over a multi-node allocation. docs/cluster.md has the steps.
#
#   sbatch --nodes=4 --gpus-per-node=1 deploy/cluster.sbatch campaign.yaml results/night
#
#SBATCH --job-name=farm --nodes=2 --ntasks-per-node=1 --cpus-per-task=8 --mem=16G --time=12:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
set -u
campaign=$1 out=$2
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_TOKEN

node() {
  name=$(scontrol show node "$SLURMD_NODENAME" | grep -oP 'NodeAddr=\K\S+')
  # Many machines know their own name as a loopback address.
  ip=$({ getent ahostsv4 "$name" | cut -d' ' -f1; hostname -I | tr ' ' '\n'; } | grep -v -m1 '^127\.')
  exec farm node --ip "$ip" --name "$SLURMD_NODENAME" --ports any ${BNG_HOME:+--beamng} "$@"
}
export -f node

# The head is no step of srun's, which kills its tasks at once when the job is preempted.
said=$(mktemp)
node --port 0 >"$said" 2>&1 &
head=$!
finish() {
  status=$?
  # The other nodes end in good order if they are told through Slurm, and not through srun.
  scancel --quiet --signal=TERM "$SLURM_JOB_ID" 2>/dev/null
  for _ in {1..15}; do kill -0 "${steps:-}" 2>/dev/null && sleep 1; done
  kill -INT $(jobs -p) 2>/dev/null
  wait
  rm "$said"
  if ((status && ${is_late:-0})); then scontrol requeue "$SLURM_JOB_ID"; fi
}
trap finish EXIT
# Slurm warns before the time limit; the job then stops in good order, and goes back into the queue.
trap 'is_late=1; kill -TERM "${farm:-$head}"' USR1
# On preemption and scancel, Slurm itself tells the farm.
trap : TERM
until address=$(grep -oP 'the head at \K[^,]+' "$said"); do
  kill -0 $head 2>/dev/null || { cat "$said"; exit 1; }
  sleep 1
done

if ((others = SLURM_JOB_NUM_NODES - 1)); then
  srun --nodes=$others --ntasks=$others --exclude="$SLURMD_NODENAME" --whole --disable-status --no-kill \
    --kill-on-bad-exit=0 --export=ALL bash -c 'node --join "$0"' "$address" &
  steps=$!
fi

if [ -e "$out/manifest.json" ]; then
  farm resume "$out" --campaign "$campaign" --address "$address" &
else
  farm run "$campaign" --out "$out" --address "$address" &
fi
farm=$!
while kill -0 $farm 2>/dev/null; do wait $farm; done
wait $farm
