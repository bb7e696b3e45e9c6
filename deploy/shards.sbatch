#!/bin/bash
# A campaign as an array of shards, each a farm on one node. docs/cluster.md has the steps.
#
#   sbatch --array=1-6 deploy/shards.sbatch campaign.yaml results/shards
#   farm merge results/shards/* --out results/night
#
#SBATCH --job-name=farm --array=1-6 --cpus-per-task=8 --mem=16G --time=12:00:00
#SBATCH --signal=B:USR1@120 --requeue --open-mode=append
set -u
campaign=$1 out=$2/$SLURM_ARRAY_TASK_ID

if [ -e "$out/manifest.json" ]; then
  farm resume "$out" --campaign "$campaign" &
else
  farm run "$campaign" --out "$out" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_MAX" &
fi
farm=$!
# Slurm warns before the time limit; the shard then stops in good order, and goes back into the queue.
trap 'is_late=1; kill -TERM $farm' USR1
# On preemption and scancel, Slurm itself tells the farm.
trap : TERM
while kill -0 $farm 2>/dev/null; do wait $farm; done
wait $farm
status=$?
if ((status && ${is_late:-0})); then scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; fi
exit $status
