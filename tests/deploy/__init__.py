"""Slow tests under the real Slurm, Kubernetes API server and buildah: `make test-deploy`."""
