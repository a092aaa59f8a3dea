# Every target sets up what it needs in $(VENV), once.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install $(PIP_ARGS) --constraint requirements.txt --editable
# Whole files at a time, since the tests of one share a server or a model. WORKERS=0 runs in turn.
WORKERS ?= auto
PARALLEL := --numprocesses $(WORKERS) --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: demo serve test test-all lint browser kernels

demo: $(VENV)/.app
	@$(BIN)/laff demo $(ARGS)

serve: $(VENV)/.app
	@$(BIN)/laff serve $(ARGS)

# The quick tier. tests/tiers.py says what it leaves out.
test: browser kernels
	$(BIN)/pytest $(PARALLEL) -m 'not slow' $(ARGS)

test-all: browser kernels
	$(BIN)/pytest $(PARALLEL) $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: $(VENV)/.dev
	@sh .ci/browser $(BIN)/python

kernels: $(VENV)/.kernels

$(VENV)/.kernels: $(VENV)/.dev $(shell grep -rl --include='*.py' '^@kernel' laff_core)
	env -u LAFF_DATABASE_URL OMP_NUM_THREADS=1 $(BIN)/python -m tests.kernels
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "LAFF needs Python 3.11 or newer. Name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -m venv $(VENV) || { \
		echo "Python could not make an environment. On Debian and Ubuntu, install python3-venv." >&2; \
		exit 1; }

$(VENV)/.app: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ $(VENV)/.app
