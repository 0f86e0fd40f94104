PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
WHEELHOUSE := dist/wheelhouse
# Only the command line sets these: an environment may use the names for something else.
EXTRAS :=
PYTHON_VERSION :=
PLATFORM :=

.PHONY: help demo test test-services lint bench survey wheelhouse

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/  make \1\t\2/p' Makefile

demo: .venv/has-dq ## Check a small made-up shop; needs no server or Java
	@$(BIN)/dq demo

test: .venv/has-dev ## Run the tests, or some: ARGS="-k embedded"
	$(BIN)/pytest -m "not services" $(ARGS)

test-services: .venv/has-dev ## Run the tests on HDFS, S3, Hive, a Spark cluster, the warehouses, Airflow and fresh installs; needs micromamba
	$(BIN)/pytest -m services $(ARGS)

lint: .venv/has-dev ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-dev ## Time dq beside its peers: ROWS="F1 F2" picks rows, ARGS="--help" lists the options
	@$(BIN)/python -m benchmarks $(ROWS) $(ARGS)

survey: .venv/has-dev ## Time every rule and command on each kind of source: ARGS="--help" lists the options
	@$(BIN)/python -m benchmarks.survey $(ARGS)

wheelhouse: | $(BIN)/pip ## Collect wheels for an offline worker: EXTRAS=hive,spark PYTHON_VERSION=3.14 PLATFORM=manylinux_2_28_aarch64
	@$(BIN)/pip install --quiet --disable-pip-version-check packaging
	@$(BIN)/python deploy/wheelhouse.py '$(WHEELHOUSE)' --extras '$(EXTRAS)' --python '$(PYTHON_VERSION)' --platform '$(PLATFORM)'

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The demo does without the development tools, of which PySpark alone is over 300 MB.
.venv/has-dq: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/has-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/has-dq
