"""What a reader must know about how some runs came by their tests."""

from collections.abc import Sequence

from farm.core.wording import count_of
from farm.driving.analysis.measures.runs import StoredRun
from farm.engine.results.damage import describe

_MAX_NAMED = 5


def caveats(runs: Sequence[StoredRun]) -> list[str]:
    """A sentence for each lost file, and for diverged, superseded and rescored runs and reused drives."""
    notes = [line for run in runs for line in describe(run.folder.store, run.damage)]
    if diverged := [run for run in runs if run.ending.get("diverged")]:
        notes.append(
            f"{count_of(len(diverged), 'run')} diverged after a restart ({_named(diverged)}): the stored "
            "tests were kept, and the restarted generator got the rest of the budget."
        )
    if superseded := [run for run in runs if run.ending.get("superseded")]:
        notes.append(
            f"{count_of(len(superseded), 'run')} started afresh ({_named(superseded)}). "
            "The earlier tests are in superseded/, and in no figure here."
        )
    if reused := sum(int(run.column("reused").sum()) for run in runs):
        notes.append(
            f"Reused from an earlier drive of the same road, and charged as ever: {count_of(reused, 'test')}."
        )
    steered_by = (run.folder.manifest.get("steered_by", {}).get(run.key.setup) for run in runs)
    if old := sorted({tolerance for tolerance in steered_by if tolerance is not None}):
        notes.append(
            f"Rescored: the search was steered by the old OOB tolerance of {' or '.join(map(str, old))}. "
            "With the new one, a tool may have tried other roads."
        )
    return notes


def _named(runs: Sequence[StoredRun]) -> str:
    return ", ".join(str(run.key) for run in runs[:_MAX_NAMED]) + (", …" if len(runs) > _MAX_NAMED else "")
