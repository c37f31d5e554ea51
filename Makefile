PYTHON ?= python3
BIN := .venv/bin

.PHONY: run check test test-sqlite test-postgresql test-long test-live lint install pins

run: install
	@$(BIN)/skilleval serve --example $(if $(PORT),--port $(PORT))

check: lint
	$(BIN)/pytest -n 2 --fast

# The parts share nothing, so `make -j3 test` may run them at once.
test: lint test-sqlite test-postgresql

# Many tests wait for a lease, a timer or a server, so there are more workers than cores.
test-sqlite: install
	$(BIN)/pytest -n 4 --brief

# These depend on a database's locks, transactions or types.
ON_POSTGRESQL := $(patsubst %,tests/%.py,accounts/test_races api/test_callbacks api/test_runs \
	engine/test_budget engine/test_calls_in_flight engine/test_concurrency \
	engine/test_earlier_results engine/test_faults engine/test_large_work engine/test_prices \
	engine/test_replies engine/test_reuse engine/test_storage portfolio/test_refresh) \
	tests/searches/test_searches.py::test_a_batch_has_ended_only_once_its_last_stage_has

test-postgresql: install
	$(BIN)/pytest -n 2 --postgresql $(ON_POSTGRESQL)

# Run this before a release, and after a change to a migration or a query.
test-long: lint
	$(BIN)/pytest -n 4
	$(BIN)/pytest -n 2 --postgresql tests/engine tests/reports tests/api tests/portfolio \
		tests/accounts/test_races.py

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
