# Needs Python 3.11 or later, make and git. Everything else goes into .venv/.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test fuzz lint goldens

demo: $(READY)
	$(BIN)/promptc build specs/
	$(BIN)/python examples/fetch_prompt.py

test: $(READY)
	$(BIN)/promptc test specs/ --coverage
	$(BIN)/pytest -n auto --dist loadfile

# For other or fewer prompts: make fuzz FUZZ='--seeds 7 8 --prompts 1000'
fuzz: $(READY)
	PYTHONPATH=tests $(BIN)/python -m oracle.fuzz $(FUZZ)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/black --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Accept what the compiler now emits and says. Review the result with `git diff`.
goldens: $(READY)
	UPDATE_GOLDENS=1 $(BIN)/pytest tests/test_golden.py
	$(BIN)/promptc build specs/ --prune

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
