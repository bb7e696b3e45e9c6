# The farm, for Kubernetes or any container runtime. docs/cluster.md has the steps.
#
#   docker build --tag sdc-farm .
#
# BASE is any image of Debian or Ubuntu that has Python 3.11 or later. For BeamNG.tech, take one that also has
# your licensed installation in /opt/beamng, and Vulkan.
ARG BASE=docker.io/library/python:3.11-slim-bookworm
FROM $BASE

RUN command -v bwrap || { apt-get update && apt-get install --yes --no-install-recommends bubblewrap libseccomp2 mount \
    && rm -r /var/lib/apt/lists; }

ARG EXTRAS=agents,beamng
# For an index of your own, or a folder of wheels.
ARG PIP_OPTIONS=
COPY . /usr/src/sdc-farm
RUN python3 -m venv /opt/sdc-farm \
    && /opt/sdc-farm/bin/pip install --no-cache-dir $PIP_OPTIONS --constraint /usr/src/sdc-farm/constraints.txt \
        "/usr/src/sdc-farm[$EXTRAS]" \
    && ln -s /opt/sdc-farm/bin/farm /opt/sdc-farm/bin/ray /usr/local/bin/ \
    && useradd --uid 10001 --create-home farm

USER 10001
WORKDIR /home/farm
# KubeRay starts Ray itself. These give its nodes the settings that `farm node` would.
ENV HOME=/home/farm PATH=/opt/sdc-farm/bin:$PATH RAY_USAGE_STATS_ENABLED=0 RAY_worker_niceness=0 \
    RAY_kill_child_processes_on_worker_exit_with_raylet_subreaper=true
# Without that file a Ray head asks cloud metadata addresses where it is.
RUN echo '{}' > ray_bootstrap_config.yaml \
    && python -c 'from farm.driving.simulators.warm_up import warm_up; warm_up()'
CMD ["farm", "--help"]
