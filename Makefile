PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test thorough reader lint mutants bench docs editor

demo: .venv/.installed
	$(BIN)/omnia demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4

thorough: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 -m thorough

reader: .venv/.installed-dev .venv/.installed-local .venv/.installed-evals
	$(BIN)/pytest -q -m reader tests/story/test_local_reader.py tests/server/host/test_local_model.py

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict omnia
	$(BIN)/lint-imports

mutants: .venv/.installed-dev
	OMNIA_CACHE=off $(BIN)/pytest -q -n auto --maxprocesses 4 tests/mutation/mutants*.py

bench: .venv/.installed-bench
	$(BIN)/python -m tests.benchmarks $(BENCH)

docs: .venv/.installed-docs
	$(BIN)/mkdocs build --config-file .mkdocs.yml

# The studio's text editor, with the licence of each package in it. It needs npm.
editor:
	cd omnia/server/studio/editor && npm install --no-package-lock --silent \
		&& npx esbuild entry.js --bundle --minify --format=esm --outfile=../static/vendor/codemirror.js \
		&& rm -r node_modules/esbuild node_modules/@esbuild \
		&& find node_modules -name LICENSE | sort | xargs tail -n +1 > ../static/vendor/LICENSES.txt \
		&& rm -r node_modules

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e ".[$*]"
	touch $@
