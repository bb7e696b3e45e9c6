"""`farm rescore`."""

from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.cli.java_options import Classpath, Java, Maven, libraries
from farm.core.errors import InputError


def rescore(
    location: Annotated[str, Argument(metavar="DIR", help="A results folder, or its s3:// URI.")],
    out: Annotated[str, Option(metavar="DIR", help="The new results folder.")],
    maven: Maven = None,
    classpath: Classpath = None,
    java: Java = None,
    address: flag.RayAddress = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    log_format: flag.Logging = flag.LogFormat.text,
) -> None:
    """Judge stored tests again, without generating. Java's get any further libraries ahead of their own."""
    from farm.cli.terminal import carry_out
    from farm.engine.track import open_results
    from farm.java.rescoring import plan_rescore
    from farm.java.results.folder import JavaFolder
    from farm_actors.launch.one_off import Options

    folder = open_results(location)
    if not isinstance(folder, JavaFolder):
        raise InputError(f"{folder.store}: results of track {folder.campaign.track} can't be rescored.")
    plan = plan_rescore(folder, out, libraries(maven, classpath), java)
    carry_out(plan, Options(address, metrics_host, metrics_port), log_format)
