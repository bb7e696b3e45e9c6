import json
import subprocess
from itertools import combinations
from pathlib import Path

import pytest
import yaml

from farm.core.errors import InputError
from farm.operations.monitoring.provisioning import Site, write_files


def read(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "flags", [[], ["--metrics-address", "http://head:9464/", "--ray-metrics-address", "[::1]:8080"]]
)
def test_promtool_passes_the_configuration(farm_cli, program, tmp_path, flags):
    out = tmp_path / "ops: für #1"
    result = farm_cli("monitoring", "--out", out, *flags)
    assert result.returncode == 0, result.stderr
    assert all(Path(line).is_file() for line in result.stdout.splitlines())

    command = [program("promtool"), "check", "config", "--lint-fatal", out / "prometheus.yml"]
    check = subprocess.run(command, capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr
    static = [job.get("static_configs") for job in read(out / "prometheus.yml")["scrape_configs"]]
    assert static == (
        [[{"targets": ["head:9464"]}], [{"targets": ["[::1]:8080"]}]] if flags else [None, None]
    )


def test_token_is_referred_to_and_never_copied(program, tmp_path):
    (token := tmp_path / "token").write_text("sesame-sesame-sesame")
    written = write_files(tmp_path, Site(ray_token_file=token))

    subprocess.run([program("promtool"), "check", "config", tmp_path / "prometheus.yml"], check=True)
    jobs = read(tmp_path / "prometheus.yml")["scrape_configs"]
    assert [job.get("authorization") for job in jobs] == [None, {"credentials_file": str(token)}]
    assert not any(b"sesame" in path.read_bytes() for path in written)


def test_grafana_files_refer_to_each_other_and_panels_do_not_overlap(tmp_path):
    write_files(tmp_path, Site())
    (source,) = read(tmp_path / "grafana/provisioning/datasources/sdc-farm.yml")["datasources"]
    (provider,) = read(tmp_path / "grafana/provisioning/dashboards/sdc-farm.yml")["providers"]
    (file,) = Path(provider["options"]["path"]).iterdir()
    dashboard = json.loads(file.read_text())

    assert {part["datasource"]["uid"] for part in dashboard["panels"] + dashboard["templating"]["list"]} == {
        source["uid"]
    }
    places = [panel["gridPos"] for panel in dashboard["panels"]]
    cells = [{(p["x"] + x, p["y"] + y) for x in range(p["w"]) for y in range(p["h"])} for p in places]
    assert all(a.isdisjoint(b) for a, b in combinations(cells, 2))
    assert max(place["x"] + place["w"] for place in places) == 24


def test_edited_file_is_replaced_only_when_forced(tmp_path):
    write_files(tmp_path, Site())
    write_files(tmp_path, Site())
    (tmp_path / "alerts.yml").write_text("mine")
    (tmp_path / "prometheus.yml").unlink()

    with pytest.raises(InputError, match=r"alerts\.yml exists and differs"):
        write_files(tmp_path, Site())
    assert not (tmp_path / "prometheus.yml").exists()
    write_files(tmp_path, Site(), force=True)
    assert read(tmp_path / "alerts.yml")["groups"]


@pytest.mark.parametrize(
    ("site", "flag"),
    [
        (Site(metrics_addresses=["head"]), "--metrics-address"),
        (Site(ray_addresses=["head:99999"]), "--ray-metrics-address"),
        (Site(prometheus_url="localhost:9090"), "--prometheus-url"),
        (Site(runbook_url="http://wiki/{{x"), "--runbook-url"),
    ],
)
def test_bad_address_names_its_flag_and_writes_nothing(tmp_path, site, flag):
    with pytest.raises(InputError, match=flag):
        write_files(tmp_path / "out", site)

    assert not (tmp_path / "out").exists()
