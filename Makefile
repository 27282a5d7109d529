PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS := decord,mtcnn,onnx,slurm
PYTEST := pytest --numprocesses auto --maxprocesses 4

NEWEST_PYTHON ?= python3.14
NEWEST_VENV ?= .venv/newest
NEWEST_TESTS := tests/data/test_video*.py $(addprefix tests/zoo/test_,$(addsuffix .py,formats predict real_video))
LOWEST_VENV ?= .venv/lowest

QUICK_TESTS := $(addprefix tests/data/test_,$(addsuffix .py,alignment folds manifest tables)) \
	$(addprefix tests/zoo/test_,$(addsuffix .py,metrics nn python))

.PHONY: fit check test test-newest test-lowest lint

fit: $(VENV)/.for-use
	$(BIN)/lightning fit --config recipes/wsdaor.yaml

check: lint
	$(BIN)/$(PYTEST) $(QUICK_TESTS)

test: $(VENV)/.for-development
	$(BIN)/$(PYTEST) $(TESTS)

# As a user would install it, on the Python that gets the newest libraries.
test-newest:
	$(NEWEST_PYTHON) -m venv $(NEWEST_VENV)
	$(NEWEST_VENV)/bin/python -m pip install ".[test]"
	$(NEWEST_VENV)/bin/$(PYTEST) $(or $(TESTS),$(NEWEST_TESTS))

# Every lower bound in pyproject.toml at once. Pip cannot resolve that way.
test-lowest:
	$(PYTHON) -m venv $(LOWEST_VENV)
	$(LOWEST_VENV)/bin/python -m pip install uv
	$(LOWEST_VENV)/bin/uv pip install --python $(LOWEST_VENV) --resolution lowest-direct --editable ".[test,$(EXTRAS)]"
	$(LOWEST_VENV)/bin/$(PYTEST) $(TESTS)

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
	$(BIN)/python -m pip install --editable ".[dev,$(EXTRAS)]"
	touch $@
