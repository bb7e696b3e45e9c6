# `make run`, `make quick` and `make test` set everything up in .venv. They need Python 3.11 or later.
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
# Each of the two processes has a core, so NumPy's and scikit-learn's own threads would only compete.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: run quick test test-beamng test-deploy lint docs benchmarks

run: $(VENV)/.installed
	$(BIN)/farm run demo

# The tests that need neither Ray, an outside program nor seconds of computing.
quick: $(VENV)/.installed-dev
	$(PYTEST) -m quick $(PYTEST_ARGS)

test: $(VENV)/.installed-dev
	$(PYTEST) $(PYTEST_ARGS)

# The BeamNG.tech adapter against the stand-in, on the beamngpy of every release, or of RELEASES="0.26 0.32".
RELEASES ?= all
test-beamng: $(VENV)/.installed-dev
	$(BIN)/python -m tests.driving.simulators.beamng.environments $(RELEASES)
	FARM_TEST_BEAMNG="$(RELEASES)" $(PYTEST) tests/driving/simulators/beamng $(PYTEST_ARGS)

# Real Slurm, Kubernetes' API server, the image and greedy authors. It needs root; docs/cluster.md lists the programs.
test-deploy: $(VENV)/.installed-dev
	$(BIN)/python -m pytest tests/deploy $(PYTEST_ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a site, with its tables brought up to date. Open site/index.html.
docs: $(VENV)/.installed-dev
	$(BIN)/python docs/tables.py
	$(BIN)/mkdocs build

benchmarks: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "SDC Farm needs Python 3.11 or later; name one with PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.installed
