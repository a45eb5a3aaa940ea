# Needs Python 3.11 or later, make and git. Everything else goes into .venv/.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo quick test test-clients test-editors vsix test-windows test-lowest fuzz lint lint-js goldens docs

demo: $(READY)
	$(BIN)/promptc build specs/
	$(BIN)/python examples/fetch_prompt.py

quick: $(READY)
	$(BIN)/pytest --quiet -n auto --dist loadfile -m 'not slow'

test: $(READY)
	$(BIN)/promptc test specs/ --coverage
	$(BIN)/pytest -n auto --dist loadfile

# Real clients against a mock model, with no network. Needs npm, unshare and ip.
test-clients: $(READY)
	.ci/client-tools
	PROMPTC_REQUIRE_CLIENTS=1 $(BIN)/pytest --quiet --capture=no --tb=short \
		tests/tools/config/real/check_received.py tests/tools/export/test_bundle.py

# The VS Code extension, as dist/promptc.vsix. Needs npm.
vsix:
	.ci/vsix

# Real VS Code, with no network. Needs micromamba, Chromium, unshare and ip.
test-editors: $(READY) vsix
	.ci/editor-tools
	PROMPTC_REQUIRE_CLIENTS=1 $(BIN)/pytest --quiet --tb=short tests/editors/check_editors.py

# For some tests only, in this target and the next: make test-windows TESTS=tests/spec
test-windows: $(READY)
	.ci/windows-tools
	.ci/wine python -m pytest --quiet -rfEs -n auto --dist loadfile -m 'not slow' $(TESTS)

# The slow tests that lean most on a library.
OF_LIBRARIES := tests/runtime/transports/test_authentication.py tests/runtime/experiments/test_store.py \
	tests/tools/serve/test_serve.py tests/tools/build/test_formatting.py

test-lowest: $(READY)
	.ci/lowest-tools
	.tools/lowest/bin/python -m pytest --quiet -n auto --dist loadfile -m 'not slow' $(TESTS)
	$(if $(TESTS),,.tools/lowest/bin/python -m pytest --quiet -n auto -m slow $(OF_LIBRARIES))

# For other or fewer prompts: make fuzz FUZZ='--seeds 7 8 --prompts 1000'
fuzz: $(READY)
	PYTHONPATH=tests $(BIN)/python -m oracle.fuzz $(FUZZ)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/black --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The scripts of the studio and of the extension, whose types `vsix` checks. Run .ci/node-tools first.
lint-js: vsix
	.tools/bin/node .tools/node_modules/.bin/biome lint --error-on-warnings compiler/promptc/tools/studio/static/*.js editors/vscode/*/*.js
	.tools/bin/node .tools/node_modules/.bin/tsc --project .ci

# Accept what the compiler now emits and says. Review the result with `git diff`.
goldens: $(READY)
	UPDATE_GOLDENS=1 $(BIN)/pytest tests/test_golden.py
	$(BIN)/promptc build specs/ --prune

# The pages of docs/reference/ that come from the code.
docs: $(READY)
	$(BIN)/python docs/generate.py

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
