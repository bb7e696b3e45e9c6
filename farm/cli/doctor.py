"""`farm doctor`: whether this machine, or every node of a cluster, can run BeamNG.tech."""

import json
import socket
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
    from farm.driving.simulators.beamng.spec import BeamngSpec

_ADVERTISE = """Start its Ray with --resources='{"beamng": 1}'."""


def doctor(
    campaign: Annotated[str | None, typer.Argument(help="A campaign whose simulator is checked.")] = None,
    simulator: Annotated[
        str | None, typer.Option(help="As for `farm run`; overrides the campaign's.")
    ] = None,
    home: Annotated[Path | None, typer.Option(help="BeamNG.tech's folder.", show_default="BNG_HOME")] = None,
    address: Annotated[str | None, typer.Option(help="Check every node of this Ray cluster.")] = None,
    drive: Annotated[bool, typer.Option("--drive", help="Also drive an easy and a hard road.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object per finding.")] = False,
) -> None:
    """Check that BeamNG.tech is installed and starts. Exits with 1 if a check fails."""
    from farm.core.errors import FarmError

    spec = _asked_for(campaign, simulator, home)
    failed, heading = 0, None
    for node, found in _on_cluster(address, spec, drive) if address else _on_this_machine(spec, drive):
        failed += found.status == "fail"
        if as_json:
            print(json.dumps({"node": node, **found._asdict()}), flush=True)
            continue
        if node != heading:
            print(heading := node)
        advice = f"\nTo do: {found.advice}" if found.advice else ""
        text = textwrap.indent(found.detail + advice, " " * 21).lstrip()
        print(f"  {found.status:5} {found.check:12} {text}", flush=True)
    if failed:
        raise FarmError(f"{failed} check{'' if failed == 1 else 's'} failed.")


def _asked_for(campaign: str | None, simulator: str | None, home: Path | None) -> "BeamngSpec | None":
    """The BeamNG options that were given, if any were."""
    from farm.driving.campaign.loading import load_campaign, simulator_from_flag
    from farm.driving.simulators.beamng.doctor.node import DEFAULTS
    from farm.driving.simulators.beamng.spec import BeamngSpec

    loaded = load_campaign(campaign) if campaign else None
    given = simulator_from_flag(simulator) if simulator else loaded and loaded.simulator
    spec = given if isinstance(given, BeamngSpec) else None
    if home:
        spec = (spec or DEFAULTS).model_copy(update={"home": str(home.expanduser().absolute())})
    if spec and loaded:
        for setup in loaded.setups.values():
            spec.check_setup(setup)
    return spec


def _on_this_machine(spec: "BeamngSpec | None", drive: bool) -> Iterator[tuple[str, "Diagnosis"]]:
    from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
    from farm.driving.simulators.beamng.doctor.node import DEFAULTS, examine, has_home

    node = socket.gethostname()
    if spec is None and not has_home(DEFAULTS, node):
        detail = "No BeamNG.tech was named, so the built-in simulator is what will be used."
        yield node, Diagnosis("simulator", "ok", detail, "To check BeamNG.tech, give --home or set BNG_HOME.")
    else:
        yield from ((node, found) for found in examine(spec or DEFAULTS, node, drive))


def _on_cluster(address: str, spec: "BeamngSpec | None", drive: bool) -> Iterator[tuple[str, "Diagnosis"]]:
    from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
    from farm_actors.cluster.start import connect, on_every_node

    attaching = bool(spec and spec.attach)
    with connect(address):
        from farm_actors.cluster import nodes

        # Every node must reach an attached instance, but only one may drive on it at a time.
        by_node = on_every_node(_examine_node, spec, drive and not attaching)
        needs = spec.resources() if spec else {}
        has_room = not needs or any(node.room_for(needs) for node in nodes.alive())
    yield from ((node, found) for node in sorted(by_node) for found in by_node[node])
    if not has_room:
        detail = f"No node has room for an instance, which reserves {needs}."
        advice = f"Pick a node with BeamNG.tech. {_ADVERTISE} Add --num-gpus if Ray misses its GPU."
        yield "cluster", Diagnosis("capacity", "fail", detail, advice)
    if attaching and drive:
        yield from _on_this_machine(spec, drive)


def _examine_node(spec: "BeamngSpec | None", drive: bool) -> "list[Diagnosis]":
    """Runs on a node of the cluster."""
    from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
    from farm.driving.simulators.beamng.doctor.node import DEFAULTS, examine, has_home
    from farm.driving.simulators.beamng.spec import RESOURCE
    from farm_actors.cluster import nodes

    node = nodes.own()
    advertised = RESOURCE in node.resources
    if spec and (spec.attach or advertised):
        return list(examine(spec, node.name, drive))
    if spec or not has_home(DEFAULTS, node.name):
        why = "It does not advertise BeamNG.tech" if spec else "No BeamNG.tech was named"
        detail = f"{why}, so the built-in simulator is what will be used here."
        return [Diagnosis("simulator", "ok", detail, f"If it has BeamNG.tech, set BNG_HOME. {_ADVERTISE}")]
    found = list(examine(DEFAULTS, node.name, drive))
    if not advertised:
        found.append(Diagnosis("resource", "warn", "It has BNG_HOME, but gets no instances.", _ADVERTISE))
    return found
