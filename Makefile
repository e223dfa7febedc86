# Every target does its own set-up. Where uv is not installed, it goes into .tools/.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
RUN := $(UV) run --frozen
# Twice the cores, because many tests wait for a deadline.
WORKERS ?= $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

# Or each of the tests' thousands of processes would compile what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rest test-install test-conda lint docs bench

demo: $(UV)
	$(RUN) --no-dev treadle demo

test: $(UV)
	$(RUN) pytest -q -n $(WORKERS) -m "not outside and not slow"

test-rest: $(UV)
	$(RUN) pytest -q -n $(WORKERS) -m "outside or slow"

# Installs outside the checkout, with uv and with pip, and runs the demo from each. The wheel must hold every file of src/.
HEAD_URL = git+file://$(CURDIR)@$(shell git rev-parse HEAD)
SCRATCH = set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	demo() { rm -rf "$$scratch/demo"; XDG_DATA_HOME="$$scratch" "$$1" -C "$$scratch" demo demo | grep 'Landed 3 commits'; }

test-install: $(UV)
	$(SCRATCH); export UV_TOOL_DIR="$$scratch/tools" UV_TOOL_BIN_DIR="$$scratch/bin"; \
	$(UV) build --quiet --wheel --out-dir "$$scratch"; \
	$(PYTHON) -m zipfile -e "$$scratch"/*.whl "$$scratch/unpacked"; \
	git ls-files src | sed 's|^src/||' | (cd "$$scratch/unpacked" && xargs ls > /dev/null); \
	for source in "$$scratch"/*.whl "$(HEAD_URL)"; do \
		$(UV) tool install --quiet --force --reinstall-package treadle "$$source"; demo "$$scratch/bin/treadle"; \
	done; \
	$(PYTHON) -m venv "$$scratch/venv"; "$$scratch/venv/bin/pip" install --quiet --no-compile "$$scratch"/*.whl; \
	demo "$$scratch/venv/bin/treadle"

# conda-forge's Python, like uv's own, is built for an old C library and lacks some system calls.
test-conda:
	$(SCRATCH); \
	micromamba create --quiet --yes --prefix "$$scratch/python" --channel conda-forge python=3.12 pip; \
	"$$scratch/python/bin/python" -m pip install --quiet --no-compile "$(HEAD_URL)"; demo "$$scratch/python/bin/treadle"

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

docs: $(UV)
	$(RUN) python docs/generate.py

bench: $(UV)
	$(RUN) --with ralphify python benchmarks/overhead.py
	$(RUN) python benchmarks/breakdown.py
	$(RUN) python benchmarks/kept.py
	$(RUN) python benchmarks/warm.py
	$(RUN) python benchmarks/scale.py
	$(RUN) python benchmarks/merging.py
	$(RUN) python benchmarks/prove.py
	$(RUN) python benchmarks/sweep.py
	$(RUN) python benchmarks/parallel.py
	$(RUN) python benchmarks/coordinator.py
	$(RUN) python benchmarks/memory.py
	$(RUN) python benchmarks/dashboard.py
	$(RUN) python benchmarks/projects.py
	$(RUN) python benchmarks/noise.py
	$(RUN) python benchmarks/replay.py

.tools/uv/bin/uv:
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet uv
