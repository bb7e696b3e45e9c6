"""The manifests under a real API server and KubeRay's operator, and the image under buildah.

There is no kubelet, so pods are made but never run.
"""

import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.farms import kill_family, wait_until

ROOT = Path(__file__).parents[2]
KUBERAY = "github.com/ray-project/kuberay/ray-operator@v1.8.0"


def output_of(*command, check=True, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert not check or done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def kubectl(program, hosts, tmp_path):
    for name in ("etcd", "kube-apiserver", "kubectl", "ray-operator", "go", "openssl"):
        program(name)
    module = json.loads(output_of("go", "mod", "download", "-json", KUBERAY, cwd=tmp_path))["Dir"]
    host, token = hosts["head"], secrets.token_hex(16)
    (tmp_path / "tokens").write_text(f"{token},admin,1,system:masters\n")
    output_of("openssl", "genrsa", "-out", tmp_path / "key")
    cluster = {"server": "https://127.0.0.1:6443", "insecure-skip-tls-verify": True}
    config = {
        "clusters": [{"name": "own", "cluster": cluster}],
        "users": [{"name": "own", "user": {"token": token}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current-context": "own",
    }
    (tmp_path / "config").write_text(json.dumps(config))
    where = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"], "KUBECONFIG": str(tmp_path / "config")}}

    def run(*arguments, check=True):
        return output_of(*host.prefix, "kubectl", *arguments, check=check, **where)

    with ExitStack() as stack:

        def start(command):
            words = command.split()
            with (tmp_path / f"{words[0]}.log").open("w") as log:
                process = subprocess.Popen([*host.prefix, *words], stdout=log, stderr=log, **where)
            stack.callback(process.wait)
            stack.callback(kill_family, process.pid)

        start("etcd --data-dir etcd")
        start(
            f"kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address {host.ip} "
            "--token-auth-file tokens --service-account-key-file key --service-account-signing-key-file key "
            "--cert-dir certs --service-account-issuer own --disable-admission-plugins ServiceAccount"
        )
        wait_until(lambda: "default" in run("get", "namespaces", check=False), every=2)
        run("create", "--filename", f"{module}/config/crd/bases")
        run("wait", "--for=condition=Established", "crd", "--all")
        start("ray-operator --enable-leader-election=false")
        yield run


def test_the_api_server_accepts_the_manifests_and_the_operator_makes_their_pods(kubectl):
    kubectl("create", "secret", "generic", "farm-token", f"--from-literal=auth_token={secrets.token_hex(32)}")

    kubectl("apply", "--validate=strict", "--filename", ROOT / "deploy" / "kubernetes")

    def pods():
        return json.loads(kubectl("get", "pods", "--output=json"))["items"]

    wait_until(lambda: len(pods()) == 7, timeout=90, every=2)
    containers = {pod["metadata"]["labels"]["ray.io/group"]: pod["spec"]["containers"][0] for pod in pods()}
    (serving,) = (one for pod in pods() if "farm serve" in str((one := pod["spec"]["containers"][0])["args"]))
    for container in (serving, *containers.values()):
        assert {"RAY_AUTH_MODE", "RAY_AUTH_TOKEN"} <= {variable["name"] for variable in container["env"]}
        assert container["livenessProbe"] and container["readinessProbe"]
    ray, farm = commands_of(serving)
    assert {"--head", "--no-monitor"} <= set(ray) and "--block" not in ray and farm[:2] == ["farm", "serve"]
    assert {'--resources={"beamng": 1}', "--num-gpus=1"} <= set(commands_of(containers["beamng"])[0])
    assert kubectl("get", "rayclusters", "-o", "jsonpath={..rayVersion}").split() == [version("ray")] * 2


def commands_of(container):
    """What a container's shell would call, with the words that it would pass."""
    variables = {one["name"]: one["value"] for one in container["env"] if "value" in one}
    echoing = 'ray() { printf "%s\\t" ray "$@"; echo; }; exec() { printf "%s\\t" "$@"; }; '
    said = output_of("/bin/bash", "-c", echoing + container["args"][0], env=variables | {"PATH": "/nowhere"})
    return [line.split("\t") for line in said.splitlines()]


@pytest.mark.timeout(1800)
def test_the_demo_runs_in_the_image_and_not_as_root(program, hosts, tmp_path):
    """The base and the wheels are fetched first, since the build has no network."""
    base, wheels = tmp_path / "base", tmp_path / "wheels"
    packages = "--include=python3,python3-venv,bubblewrap,libseccomp2"
    output_of(program("debootstrap"), "--variant=minbase", packages, "bookworm", base)
    wanted = ["--constraint", ROOT / "constraints.txt", f"{ROOT}[agents,beamng]", "hatchling"]
    output_of(sys.executable, "-m", "pip", "wheel", "--wheel-dir", wheels, *wanted)
    storage = ["--storage-driver=vfs", "--root", tmp_path / "images", "--runroot", tmp_path / "run"]

    def buildah(*arguments):
        # In a chroot it makes no cgroup and no network.
        env = {"PATH": os.environ["PATH"], "BUILDAH_ISOLATION": "chroot"}
        return output_of(*hosts["head"].prefix, program("buildah"), *storage, *arguments, env=env).strip()

    buildah("add", empty := buildah("from", "scratch"), base, "/")
    buildah("config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", empty)
    buildah("commit", "--rm", empty, "base")
    arguments = ["--build-arg=BASE=localhost/base", "--build-arg=PIP_OPTIONS=--no-index --find-links=/wheels"]
    buildah("build", "--pull-never", "--tag=sdc-farm", *arguments, f"--volume={wheels}:/wheels:ro", ROOT)
    container = buildah("from", "--pull-never", "localhost/sdc-farm")

    said = buildah("run", container, "bash", "-lc", "id -u && farm run demo --out out && ls out")

    assert said.startswith("10001") and "report.html" in said.split()
    buildah("rm", container)
