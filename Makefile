PYTHON ?= python3
VENV := $(CURDIR)/.venv
IN_VENV := PATH="$(VENV)/bin:$$PATH"
SIDE_BY_SIDE := --numprocesses 3 --dist loadgroup --no-loadscope-reorder

.PHONY: help provision test test-full test-exhaustive test-gpu bench lint unit scenarios slow-scenarios bed generate
TOGETHER := MAKE="$(MAKE)" scripts/together.sh

help:
	@echo 'make provision [INVENTORY=hosts.ini] [ARGS="--check"] [ANSIBLE_CORE=2.16]'
	@echo 'make test | test-full | test-exhaustive | bench | lint | unit | generate'
	@echo 'make test-gpu INVENTORY=gpu.ini USERS="ann bob"'

provision:
	@$(PYTHON) -m scripts.provision $(if $(ANSIBLE_CORE),--core "$(ANSIBLE_CORE)") \
		$(if $(filter command,$(origin INVENTORY)),-i "$(INVENTORY)") $(ARGS)

# The cheap checks come first.
test: bed
	$(TOGETHER) lint unit
	$(TOGETHER) molecule-default scenarios

# The gate above is what .ci/run calls. These are the VM, the other platforms, upgrades and the fault sweeps.
test-full: test
	$(TOGETHER) slow-scenarios molecule-fleet

test-exhaustive: bed
	$(IN_VENV) pytest tests/unit --hypothesis-profile exhaustive -n auto
	$(IN_VENV) pytest tests/scenarios -m exhaustive $(SIDE_BY_SIDE)

test-gpu:
	$(IN_VENV) $(PYTHON) -m tests.on_gpu.proofs --users $(USERS) --inventory "$(INVENTORY)" $(ARGS)

bench: bed
	$(IN_VENV) python -m tests.bench $(ARGS)

lint: .venv/installed
	$(IN_VENV) ruff check
	$(IN_VENV) ruff format --check
	$(IN_VENV) mypy
	$(IN_VENV) ansible-lint

unit: .venv/installed
	$(IN_VENV) pytest tests/unit -q -m "not slow"

scenarios: bed
	$(IN_VENV) pytest tests/scenarios -m "not slow" $(SIDE_BY_SIDE)

slow-scenarios: bed
	$(IN_VENV) pytest -m "slow and not exhaustive" $(SIDE_BY_SIDE)

molecule-%: bed
	$(IN_VENV) molecule test --scenario-name $*

bed: .venv/installed
	$(IN_VENV) python -m tests.bed install

generate: .venv/installed
	$(IN_VENV) python -m scripts.generate

.venv/installed: requirements-dev.txt
	$(PYTHON) -m scripts.environment "$(VENV)" --requirement $<
	touch $@
