# Each target sets up .venv with pip, at the versions in constraints.txt.
# Pass options with ARGS, as in: make study ARGS="--languages eng,amh"
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
LOWEST := .venv/lowest/$(notdir $(BIN))

.PHONY: run test test-lowest lint study neural lab publish benchmark
.PRECIOUS: .venv/.with-%

run: .venv/.core
	$(BIN)/strlib run sample $(ARGS)

study: .venv/.core
	$(BIN)/strlib run semrel $(ARGS)

neural: .venv/.with-neural
	$(BIN)/strlib run semrel --neural $(ARGS)

lab: .venv/.with-lab
	$(BIN)/jupyter lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks $(ARGS)

test: .venv/.with-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

# The oldest version of each dependency that pyproject.toml allows.
test-lowest:
	$(PYTHON) -m venv .venv/lowest
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml >.venv/lowest/pins.txt
	$(LOWEST)/python -m pip install --quiet --constraint .venv/lowest/pins.txt --editable ".[dev]"
	$(LOWEST)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

publish: .venv/.with-neural
	$(BIN)/python tools/publish.py $(ARGS)

benchmark: .venv/.core
	$(BIN)/python -m pip install --quiet --constraint constraints.txt -r benchmarks/requirements.txt
	$(BIN)/python benchmarks/speed.py $(ARGS)

.venv/.core: pyproject.toml constraints.txt
	$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info >= (3, 11) else 'strlib needs Python 3.11 or later: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.with-%: .venv/.core
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
