"""`farm monitoring`: the files for Prometheus and Grafana."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer


def monitoring(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path("monitoring"),
    metrics_address: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST:PORT",
            help="A farm's metrics port; repeatable. Without it, Prometheus follows every farm that you "
            "start on this machine.",
        ),
    ] = None,
    ray_metrics_address: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST:PORT", help="A Ray node's metrics port, for a Prometheus elsewhere; repeatable."
        ),
    ] = None,
    ray_token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where Prometheus reads the token, if Ray's metrics ask for one."),
    ] = None,
    prometheus_url: Annotated[
        str, typer.Option(metavar="URL", help="Where Grafana finds Prometheus.")
    ] = "http://127.0.0.1:9090",
    runbook_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where you publish runbook.html, for the alerts' links.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
) -> None:
    """Write a Prometheus configuration, alerts, their runbook and a Grafana dashboard."""
    from farm.operations.monitoring.provisioning import Site, write_files

    site = Site(metrics_address or (), ray_metrics_address or (), prometheus_url, runbook_url, ray_token_file)
    for path in write_files(out, site, force):
        print(path)
    prometheus = [
        "prometheus",
        f"--config.file={out / 'prometheus.yml'}",
        f"--storage.tsdb.path={out / 'data'}",
        "--web.listen-address=127.0.0.1:9090",
    ]
    print(f"\nStart Prometheus with\n  {shlex.join(prometheus)}", file=sys.stderr)
    provisioning = shlex.quote(str(out.resolve() / "grafana" / "provisioning"))
    print(f"and Grafana with\n  GF_PATHS_PROVISIONING={provisioning}", file=sys.stderr)
