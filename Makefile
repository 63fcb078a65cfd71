PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt
# pip would compile on one core. Some libraries ship templates that are no valid Python.
COMPILE := $(BIN)/python -W ignore -m compileall -qq -j0 .venv/lib || true

.PHONY: demo test lint install benchmarks

# DistilBERT is slow on a CPU, so the demo names short texts and small budgets.
demo: install
	$(BIN)/auditkit audit --dataset demo --explainer lime@80,evodropx@120 --until-settled --limit 15 \
		--set select.max_words=17 --set attack.finalists=3 --set faithfulness.ceiling_passes=100

test: .venv/dev.stamp
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/dev.stamp
	$(BIN)/python -m benchmarks $(ARGS)

xaifooler-table%: install reports/counterfitted_neighbors.json
	$(BIN)/auditkit reproduce recipes/$@.toml $(ARGS)

# Each word's nearest counter-fitted neighbours, from Jia, Raghunathan, Göksel and Liang (2019), under the MIT licence.
NEIGHBOURS := https://raw.githubusercontent.com/robinjia/certified-word-sub/4fa78a459a3fdcecf544b7d10ffd2b9494d74a2b/data
reports/counterfitted_neighbors.json:
	curl --fail --location --output $@.part $(NEIGHBOURS)/$(@F)
	mv $@.part $@

install: .venv/install.stamp

.venv/install.stamp: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "auditkit needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@echo "Installing the pinned libraries; this takes a few minutes."
	$(INSTALL) -e .
	@$(COMPILE)
	$(BIN)/auditkit setup
	touch $@

# The rbo package is only the tests' oracle. Its pin of numpy < 2 would break pyarrow, so it comes without it.
.venv/dev.stamp: .venv/install.stamp
	$(INSTALL) -e '.[dev]'
	$(INSTALL) --no-deps rbo
	@$(COMPILE)
	touch $@
