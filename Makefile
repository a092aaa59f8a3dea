# Short names for the commands of run.py, which sets up what each needs, once.
PYTHON ?= python3
# WORKERS=0 runs the tests in turn.
WORKERS ?= auto

.PHONY: demo serve lint kernels test test-all

demo serve lint kernels:
	@$(PYTHON) run.py $@ $(ARGS)

test test-all:
	@$(PYTHON) run.py $@ --numprocesses=$(WORKERS) $(ARGS)
