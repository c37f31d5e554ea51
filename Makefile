PYTHON ?= python3
BIN := .venv/bin

.PHONY: run check test test-sqlite test-postgresql test-live lint install pins

run: install
	@$(BIN)/skilleval serve --example $(if $(PORT),--port $(PORT))

check: lint
	$(BIN)/pytest -n 2 --fast

# The parts share nothing, so `make -j3 test` may run them at once.
test: lint test-sqlite test-postgresql

# Many tests wait for a lease, a timer or a server, so there are more workers than cores.
test-sqlite: install
	$(BIN)/pytest -n 4

test-postgresql: install
	$(BIN)/pytest -n 2 --postgresql tests/engine tests/reports tests/api tests/portfolio \
		--ignore=tests/engine/test_doubts.py --ignore=tests/reports/test_directions.py \
		tests/accounts/test_races.py \
		tests/searches/test_searches.py::test_a_batch_has_ended_only_once_its_last_stage_has

# This spends a few cents with each hosted provider that has a key.
test-live: install
	$(BIN)/pytest --live tests/live

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --check
	$(BIN)/djlint templates --lint
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "skilleval needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	@echo "Installing skilleval into .venv, which takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[bedrock,foundry,vertex,local,dev]'
	@touch $@

# Needs uv. Add UPGRADE=1 to move to the newest releases.
pins:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate $(if $(UPGRADE),--upgrade) --output-file constraints.txt
