PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PYTEST := $(BIN)/pytest --dist loadfile --no-loadscope-reorder

LAUNCHER := judgeline/sandbox/launcher
CHECKS := $(CURDIR)/.venv/launcher-checks
SANITIZE := -O1 -g -fno-sanitize-recover=all -fsanitize=address,undefined
FUZZ_SECONDS ?= 60

# Tests start hundreds of processes, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo check test test-extended test-all chaos test-cgroup-v2 test-sanitizers fuzz
.PHONY: test-compose test-kubelet test-upgrade lint schemas bench

setup: $(INSTALLED)

demo: setup
	@$(BIN)/python examples/demo.py

# Each tier adds to the one before it. tests/support/tiers.py says what belongs where.
check: lint
	$(PYTEST) --numprocesses 2 -m unit $(ARGS)

test: lint
	$(PYTEST) --numprocesses 3 -m 'not extended' $(ARGS)

test-extended: setup
	$(PYTEST) --numprocesses 3 -m extended $(ARGS)

test-all: lint
	$(PYTEST) --numprocesses 3 $(ARGS)

# SEED repeats a run's submissions and faults. WITHOUT takes a guard out, and the run must fail.
# CLUSTER=1 runs it on three RabbitMQ nodes and a replica set, and needs root.
chaos: setup
	$(BIN)/python -m tests.chaos $(SEED:%=--seed %) $(SIZE:%=--size %) $(WITHOUT:%=--without %) \
		$(if $(filter-out 0,$(CLUSTER)),--cluster)

test-cgroup-v2: setup
	.ci/cgroup-v2-guest $(ARGS)

# Both need root. CONTRIBUTING.md says what they install and keep.
test-compose test-kubelet: test-%: setup
	$(BIN)/pytest tests/deployment/live/check_$*.py --verbose $(ARGS)

test-upgrade: setup
	$(BIN)/pytest tests/promises/check_upgrade.py $(ARGS)

test-sanitizers: setup
	$(MAKE) -B -C $(LAUNCHER) CC=gcc OUTPUT=$(CHECKS)/launcher BUILD_FLAGS='$(SANITIZE) \
		-static-libasan -static-libubsan $(CURDIR)/tests/sandbox/launcher/sanitizer_options.c'
	JUDGELINE_LAUNCHER=$(CHECKS)/launcher $(BIN)/pytest tests/sandbox -k native $(ARGS)

# Needs clang and libclang-rt-dev. An input that fails is saved in $(CHECKS).
fuzz: setup
	mkdir -p $(CHECKS)/requests
	$(BIN)/python tests/sandbox/launcher/write_seeds.py $(CHECKS)/requests
	clang -D_GNU_SOURCE $(SANITIZE),fuzzer -I$(LAUNCHER) -o $(CHECKS)/fuzz \
		tests/sandbox/launcher/fuzz_request.c $(LAUNCHER)/request.c
	cd $(CHECKS) && ./fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -rss_limit_mb=1024 requests

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: setup
	$(BIN)/python -m tests.write_schemas

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# Installing compiles the sandbox's launcher, so its sources count too.
$(INSTALLED): pyproject.toml constraints.txt hatch_build.py $(shell find judgeline -name '*.[ch]')
	@PYTHON='$(PYTHON)' sh .ci/check-prerequisites
	@echo "Installing Judgeline into .venv; the first time takes a minute or two."
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv .venv
	@$(PIP) hatchling editables
	@$(PIP) --no-build-isolation --editable '.[dev]'
	@# It asks for an older httpx than we ship, though it works with ours.
	@$(PIP) --no-deps openapi-python-client
	@touch $@
