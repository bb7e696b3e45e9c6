"""`farm rescore`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.cli.java_options import Classpath, Java, Maven, libraries
from farm.cli.printing import say
from farm.core import logs
from farm.core.errors import InputError
from farm.core.wording import count_of

if TYPE_CHECKING:
    from farm.driving.results.folder import ResultsFolder
    from farm_actors.launch.one_off import Options


def rescore(
    location: Annotated[str, Argument(metavar="DIR", help="A results folder, or its s3:// URI.")],
    out: Annotated[str, Option(metavar="DIR", help="The new results folder.")],
    oob_tolerance: Annotated[
        float | None, Option(help="For driving: the share of the car that may leave the lane.")
    ] = None,
    maven: Maven = None,
    classpath: Classpath = None,
    java: Java = None,
    address: flag.RayAddress = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    log_format: flag.Logging = flag.LogFormat.text,
) -> None:
    """Judge stored tests again: roads under another tolerance, Java's by new rules or with more jars."""
    from farm.cli.terminal import carry_out
    from farm.driving.results.folder import ResultsFolder
    from farm.engine.track import open_results
    from farm.java.rescoring import plan_rescore
    from farm.java.results.folder import JavaFolder
    from farm_actors.launch.one_off import Options

    folder = open_results(location)
    options = Options(address, metrics_host, metrics_port)
    if isinstance(folder, ResultsFolder):
        if oob_tolerance is None or maven or classpath or java:
            raise InputError(
                f"{folder.store}: these are driving results. Give --oob-tolerance, and no Java flag."
            )
        logs.configure(log_format is flag.LogFormat.json)
        _rescore_roads(folder, flag.setup(oob_tolerance=oob_tolerance).oob_tolerance, out, options)
        return
    if oob_tolerance is not None:
        raise InputError(
            f"--oob-tolerance: {folder.store} holds no drives, but track {folder.campaign.track}."
        )
    if not isinstance(folder, JavaFolder):
        raise InputError(f"{folder.store}: results of track {folder.campaign.track} can't be rescored.")
    plan = plan_rescore(folder, out, libraries(maven, classpath), java)
    carry_out(plan, options, log_format)


def _rescore_roads(folder: "ResultsFolder", tolerance: float, out: str, options: "Options") -> None:
    from farm.cli.own_campaigns import own_campaigns
    from farm.cli.terminal import conclude
    from farm.driving.failures.rescore import new_folder

    with own_campaigns(options) as carry_out:
        driven = new_folder.rescore(folder, tolerance, out, carry_out)
    conclude(out)
    say(f"{count_of(driven, 'road')} had to be driven again. The search was steered by the old tolerance.")
