PYTHON ?= python$(shell cat .python-version)
PEER_PYTHON ?= python3.11
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/.base
	$(BIN)/headwise demo

test: .venv/.dev
	$(BIN)/python -m pytest

lint: .venv/.dev .venv/.torch
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/python scripts/api_page.py

bench: .venv/.dev .venv-mediapipe/.done
	$(BIN)/pip install -q fastrvm
	$(BIN)/python -m benchmarks $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

# Apart from the rest because it is large. Without it, `make test` skips network training.
.venv/.torch: | $(BIN)/python
	$(BIN)/pip install -q torch==2.13.0
	touch $@

# This MediaPipe needs NumPy 1 and Python 3.12 or older, so it has an environment of its own.
.venv-mediapipe/.done:
	$(PEER_PYTHON) -m venv .venv-mediapipe
	.venv-mediapipe/bin/pip install -q mediapipe==0.10.21
	touch $@
