"""`farm doctor` on every node of a cluster."""

from collections.abc import Iterator

from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
from farm.driving.simulators.beamng.doctor.node import DEFAULTS, examine, has_home
from farm.driving.simulators.beamng.spec import RESOURCE, BeamngSpec
from farm.driving.simulators.doctor import Checkup, examine_sandbox
from farm_actors.cluster.start import connect

_ADVERTISE = """Start its Ray with --resources='{"beamng": 1}'."""


def on_cluster(address: str, checkup: Checkup) -> Iterator[tuple[str, Diagnosis]]:
    """Each finding, with its node's name."""
    spec, drive = checkup.beamng, checkup.drive
    attaching = bool(spec and spec.attach)
    with connect(address):
        from farm_actors.cluster import nodes  # Ray may load only once it is configured.

        # Every node must reach an attached instance, but only one may drive on it at a time.
        by_node = nodes.call_everywhere(_examine_node, checkup, drive and not attaching)
        needs = spec.resources() if spec else {}
        has_room = not needs or any(node.room_for(needs) for node in nodes.alive())
    yield from ((node, found) for node in sorted(by_node) for found in by_node[node])
    if not has_room:
        detail = f"No node has room for an instance, which reserves {needs}."
        advice = f"Pick a node with BeamNG.tech. {_ADVERTISE} Add --num-gpus if Ray misses its GPU."
        yield "cluster", Diagnosis("capacity", "fail", detail, advice)
    if attaching and drive:
        yield from checkup._replace(named=[]).on_this_machine()


def _examine_node(checkup: Checkup, drive_beamng: bool) -> list[Diagnosis]:
    """Runs on a node of the cluster."""
    from farm_actors.cluster import nodes

    found = _examine_beamng(checkup.beamng, drive_beamng) if checkup.is_about_beamng else []
    return [*found, *checkup.of_metadrive(nodes.own().name), examine_sandbox()]


def _examine_beamng(spec: BeamngSpec | None, drive: bool) -> list[Diagnosis]:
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
