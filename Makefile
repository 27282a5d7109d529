PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: fit test lint

fit: $(VENV)/.for-use
	$(BIN)/lightning fit --config recipes/wsdaor.yaml

test: $(VENV)/.for-development
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: $(VENV)/.for-development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.for-use: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.for-development: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev,decord,mtcnn,onnx,slurm]"
	touch $@
