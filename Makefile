PYTHON ?= python3
# The tools of .venv where `make setup` has made one, and otherwise those of the active environment.
RUN = $(if $(wildcard .venv/bin/python),.venv/bin/python,$(PYTHON))

.PHONY: setup demo grade test test-pretrained lint validate audit luck bench

setup:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install -c constraints.txt -e '.[dev]'

# The sample is half right, so `grade` exits with 1.
demo:
	$(RUN) -m grader sample; test $$? -eq 1

grade:
	$(RUN) -m grader exercises

test:
	$(RUN) -m pytest -n 2

test-pretrained:
	$(RUN) -m pytest -m pretrained

lint:
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	$(RUN) -c 'from importlinter.cli import lint_imports_command as lint; lint()' --no-cache

validate:
	$(RUN) -m grader validate --seeds 2

audit:
	$(RUN) -m grader audit

luck:
	$(RUN) benchmarks/luck.py

bench:
	$(RUN) benchmarks/speed.py
