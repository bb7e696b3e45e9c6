"""This machine's GPUs. Ray knows them by number, and BeamNG.tech by name."""

import os
import subprocess

from farm.driving.simulators.base import Slot


def nvidia_gpus() -> list[str]:
    """Their names, in the order of their numbers."""
    return _ask()


def gpu_for(slot: Slot, place: int) -> str:
    """The number of the GPU that Ray gave this slot. Without one, instances take turns by `place`."""
    visible = [number for number in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if number]
    choices = slot.gpu_ids or visible or [str(number) for number in range(len(nvidia_gpus()) or 1)]
    return choices[place % len(choices)]


def name_of_gpu(number: str) -> str | None:
    """A GPU's name, if it can be found."""
    return next(iter(_ask(f"--id={number}")), None)


def _ask(*selection: str) -> list[str]:
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", *selection]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    return done.stdout.strip().splitlines()
