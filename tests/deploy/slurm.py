"""A real Slurm on three hosts that have no route out: a controller, and two nodes. It uses no cgroup."""

import os
import secrets
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.support.farms import kill_family, wait_until

ROOT = Path(__file__).parents[2]
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
CONFIG = """
ClusterName=test
SlurmctldHost={hostname}(10.77.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/spool-%n
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
GresTypes=gpu
NodeName=one NodeHostname=one NodeAddr=10.77.0.2 CPUs=4 RealMemory=12000 Gres=gpu:2
NodeName=two NodeHostname=two NodeAddr=10.77.0.3 CPUs=4 RealMemory=12000 Gres=gpu:2
PartitionName=all Nodes=one,two Default=YES
"""


class Slurm(ExitStack):
    """Jobs are an ordinary user's, and work in `home`."""

    def __init__(self, hosts, folder, cache):
        super().__init__()
        self._hosts, self._folder, self.home = hosts, folder, folder / "home"
        self._env = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "HOME": str(self.home),
            "NUMBA_CACHE_DIR": cache,
            "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/bin",
        }

    def start(self):
        folder = self._folder
        folder.chmod(0o755)
        self.home.mkdir()
        self.home.chmod(0o777)
        (folder / "slurm.conf").write_text(CONFIG.format(hostname=os.uname().nodename, folder=folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
        for number in (0, 1):
            os.mknod(folder / f"gpu{number}", stat.S_IFCHR | 0o666, Path(os.devnull).stat().st_rdev)
        (folder / "munge.key").write_bytes(secrets.token_bytes(64))
        (folder / "munge.key").chmod(0o600)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        self._daemon("head", "munged", "--foreground", "--force", f"--socket={folder}/munge", *files)
        wait_until((folder / "munge").exists, timeout=20)
        self._daemon("head", "slurmctld", "-D")
        for name in ("one", "two"):
            self._daemon(name, "slurmd", "-D", "-N", name)
        wait_until(lambda: self("sinfo", "-h", "-o", "%D %T", check=False) == "2 idle", timeout=60, every=1)
        self.callback(self._end_jobs)
        self("python", "-c", "from farm.driving.simulators.warm_up import warm_up; warm_up()")

    def __call__(self, *command, check=True, as_user=True):
        """Run a command on the controller's host, and return what it prints."""
        words = [*self._on("head"), *AS_USER * as_user, *map(str, command)]
        done = subprocess.run(
            words, cwd=self.home, env=self._env, capture_output=True, text=True, check=False
        )
        assert not check or done.returncode == 0, done.stderr
        return done.stdout.strip()

    def submit(self, script, *arguments, flags):
        return self("sbatch", "--parsable", *flags.split(), ROOT / "deploy" / script, *arguments)

    def states(self, job):
        return set(self("squeue", "-h", "--states=all", "-o", "%T", "-j", job).split())

    def hurry(self, job):
        """Slurm holds a requeued job back for two minutes."""
        wait_until(lambda: "PENDING" in self.states(job) <= {"PENDING", "COMPLETED"}, every=1)
        self("scontrol", "update", f"JobId={job}", "StartTime=now", as_user=False, check=False)

    def output(self):
        return "".join(file.read_text() for file in sorted(self.home.glob("slurm-*.out")))

    def processes(self):
        """Those of the user on the two nodes."""
        listings = (["ip", "netns", "pids", self._hosts[name].prefix[3]] for name in ("one", "two"))
        pids = {int(pid) for listing in listings for pid in subprocess.check_output(listing).split()}
        found = (one for one in psutil.process_iter(["uids", "cmdline"]) if one.pid in pids)
        return [one.info["cmdline"] for one in found if one.info["uids"].real]

    def _on(self, host):
        """The host's own mounts also let the user reach a Python that lies in root's home."""
        python = Path(sys.base_prefix)
        closed = [folder for folder in python.parents if not folder.stat().st_mode & stat.S_IXOTH]
        opening = 'mount --bind "$0" /mnt && mount -t tmpfs t "$1" && mount --mkdir --bind /mnt "$0"'
        opened = ["sh", "-c", f'{opening} && shift && exec "$@"', python, closed[-1]] if closed else []
        return [*self._hosts[host].prefix[:4], *opened]

    def _daemon(self, host, *command):
        log = self._folder / f"{host}-{command[0]}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self._on(host), *command], env=self._env, stdout=output, stderr=output
            )
        self.callback(lambda: print(log.name, log.read_text()[-500:]))
        self.callback(process.wait)
        self.callback(kill_family, process.pid)

    def _end_jobs(self):
        self("scancel", "--user=65534", check=False)
        wait_until(lambda: not self("squeue", "-h"), timeout=90, every=1)
        print(self.output())
