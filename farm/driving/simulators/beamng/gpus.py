"""This machine's GPUs. Ray knows them by number, and BeamNG.tech by name."""

import subprocess

from farm.driving.simulators.base import Slot


def nvidia_gpus() -> list[str]:
    """Their names, in the order of their numbers."""
    return _ask()


def name_of_gpu(slot: Slot) -> str | None:
    """The name of the GPU that Ray gave this slot, if it can be found."""
    return next(iter(_ask(f"--id={slot.gpu_ids[0]}")), None) if slot.gpu_ids else None


def _ask(*selection: str) -> list[str]:
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", *selection]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return done.stdout.strip().splitlines()
