PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo lint test test-slow test-system test-installs peers bench bench-wide

install: $(INSTALLED)

$(INSTALLED): pyproject.toml envs/requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint envs/requirements.txt --editable ".[test]"
	touch $@

demo: install
	$(BIN)/neurofuse run config/config.yaml --cores $(CORES)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -q -n auto -m "not slow and not system"

test-slow: install
	$(BIN)/python -m pip install --quiet --constraint envs/requirements.txt torch
	$(BIN)/pytest -q -n auto -m "slow and not system"

test-system: install
	$(BIN)/pytest -q -m system

test-installs: install
	.ci/install-test lowest
	.ci/install-test newest

# Peers get an environment of their own, since Snakemake's pins would hold nilearn back.
peers:
	test -x .venv-peers/bin/python || $(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --upgrade --requirement benchmarks/peers.txt
	test -x .venv-ants/bin/python || $(PYTHON) -m venv .venv-ants
	.venv-ants/bin/python -m pip install --quiet --upgrade antspyx

# The T1 row reads a real scan from NEUROFUSE_TEST_DATA.
bench: install peers
	for name in regional_values betweenness group_lasso forest nested_search motion t1 \
			whole_study demo; do \
		$(BIN)/python -m benchmarks.$$name || exit; \
	done

bench-wide: install
	for name in kinds methods stages; do $(BIN)/python -m benchmarks.$$name || exit; done
