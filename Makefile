# Every target sets up what it needs. Only python3 (3.11 or later) and make are assumed.
BIN := .venv/bin
UV := $(BIN)/uv
READY := .venv/.ready

.PHONY: help setup demo sandbox serve test lint format docs template lock
.PHONY: test-slow test-dynamodb build deploy local-invoke require-docker test-built test-deploy bench soak kills
.DELETE_ON_ERROR:

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' Makefile | sed -E 's/:.*## /\t/' | expand -t 14

setup: $(READY) ## Install notion-fleet and the development tools into .venv

$(UV):
	python3 -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(READY): pyproject.toml requirements-dev.txt | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python -r requirements-dev.txt --editable .
	@touch $@

demo: $(READY) ## Play a few days of the fleet against the sandbox
	@$(BIN)/notion-fleet demo

sandbox: $(READY) ## Serve every route on 127.0.0.1:8787, with a month of history
	@$(BIN)/notion-fleet sandbox --port 8787 --key sandbox --history --store sqlite

DATA ?= data

serve: $(READY) ## Run a real fleet here, with no AWS, and set it up in the browser [DATA=folder PORT=n]
	@$(BIN)/notion-fleet serve --link --data "$(DATA)" $(if $(PORT),--port $(PORT))

# Without bytecode, each process that the tests start would compile every library again.
test: lint ## Run the linters and the tests
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet --numprocesses auto --dist worksteal \
		-m "not built and not deploy and not dynamodb and not slow"

test-slow: $(READY) ## Run the tests that drive a browser, a fuzzer or a real server, or play weeks
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet --numprocesses auto --dist worksteal -m slow

test-dynamodb: $(READY) ## Run the tests of the store on moto, with those that are only about DynamoDB
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --quiet --numprocesses auto --dist worksteal --store dynamodb

lint: $(READY) ## Run ruff, mypy, import-linter and cfn-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint template.yaml

format: $(READY) ## Format the code
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

docs: $(READY) ## Write docs/workers.md anew from the workers' models
	$(BIN)/python -m notion_fleet_local.reference > docs/workers.md

template: $(READY) ## Write the functions of template.yaml anew from functions/*/function.toml
	$(BIN)/python -m scripts.write_template

soak: $(READY) ## Run the fault simulation at length [STORE=dynamodb|sqlite]
	$(BIN)/python -m tests.simulation.soak $(if $(STORE),--store $(STORE))

kills: $(READY) ## Kill a loaded `serve` fifty times, and check every run and page
	$(BIN)/python -m tests.embedded.kills

# ---------------------------------------------------------------- Building for Lambda

ARCHITECTURE ?= arm64
NATIVE := $(if $(filter aarch64 arm64,$(shell uname -m)),arm64,x86_64)

# The SAM CLI pins boto3 and pydantic, so it has a venv of its own, whose Python also builds the
# layer. Lambda's runtime client, ministack (an AWS emulator), the ping clients and the agent
# frameworks have one each too.
SAM_READY := .tools/sam/.ready
RUNTIME_READY := .tools/runtime/.ready
MINISTACK_READY := .tools/ministack/.ready
CLIENTS_READY := .tools/clients/.ready
AGENTS_READY := .tools/agents/.ready
GITHUB_READY := .tools/github/.ready
WITH_SAM := PATH="$(CURDIR)/.tools/sam/bin:$$PATH" SAM_CLI_TELEMETRY=0

$(SAM_READY): VENV_OPTIONS := --seed
$(SAM_READY) $(RUNTIME_READY) $(MINISTACK_READY) $(CLIENTS_READY) $(AGENTS_READY): .tools/%/.ready: scripts/tools/%.txt | $(UV)
	python=$$(scripts/find-python $(UV)) && \
		$(UV) venv --quiet --clear $(VENV_OPTIONS) --python "$$python" $(@D)
	$(UV) pip install --quiet --python $(@D)/bin/python --requirement $<
	@touch $@

# GitHub's published schemas and Notion's SDK, which the stand-ins and our calls are held against.
NOTION_SDK_READY := .tools/notion-sdk/.ready

$(GITHUB_READY) $(NOTION_SDK_READY): .tools/%/.ready: scripts/tools/%.txt
	mkdir -p $(@D)
	npm install --silent --ignore-scripts --no-save --no-audit --prefix $(@D) $$(cat $<)
	@touch $@

# A real ntfy server, to send alerts to. It comes from conda-forge, so this needs micromamba.
NTFY_READY := .tools/ntfy/.ready

$(NTFY_READY): scripts/tools/ntfy.txt
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --channel conda-forge $$(cat $<)
	@touch $@

# $(call sam-build,architecture,folder)
define sam-build
	$(WITH_SAM) ARCHITECTURE=$1 sam build --build-dir $2 --parameter-overrides Architecture=$1
	.tools/sam/bin/python scripts/pin_architecture.py $2/template.yaml $1
endef

build: $(SAM_READY) ## Validate and build for Lambda [ARCHITECTURE=arm64|x86_64]
	$(WITH_SAM) sam validate --lint
	$(call sam-build,$(ARCHITECTURE),.aws-sam/build)

# Options would hide the answers that SAM saved the last time, so only the first deploy has one.
deploy: build $(READY) ## Build, then deploy to your AWS account [ARCHITECTURE=arm64|x86_64]
	@echo 'GithubToken and NotionAgentsToken are optional. Type none for one that you do not use.'
	$(WITH_SAM) sam deploy --guided $(if $(wildcard samconfig.toml),,--stack-name notion-fleet)

# Builds to run here, apart from the one to deploy. Folders are listed so that a removal counts.
SOURCES := template.yaml $(shell find functions layers/common -name __pycache__ -prune -o -print)
built = .aws-sam/$1/build/template.yaml

$(call built,%): $(SOURCES) scripts/pin_architecture.py $(SAM_READY)
	$(call sam-build,$*,$(@D))

test-built: $(READY) $(NOTION_SDK_READY) $(GITHUB_READY) $(CLIENTS_READY) $(AGENTS_READY) $(NTFY_READY) $(RUNTIME_READY) $(call built,x86_64) $(call built,arm64) ## Test the built functions and the installed package
	$(WITH_SAM) sam validate --lint
	$(BIN)/pytest --quiet --numprocesses auto -m built tests/built

# The release that the deploy test upgrades from. It comes from git, so the clone needs its history.
RELEASE := 46f040e
released := .aws-sam/$(RELEASE)

$(released)/build/template.yaml: | $(SAM_READY)
	mkdir -p $(released)
	git archive --output $(released).tar $(RELEASE)
	tar -xf $(released).tar -C $(released)
	$(WITH_SAM) ARCHITECTURE=$(NATIVE) sam build --template $(released)/template.yaml --build-dir $(@D)
	.tools/sam/bin/python scripts/pin_architecture.py $@ $(NATIVE)

test-deploy: $(READY) $(MINISTACK_READY) $(call built,$(NATIVE)) $(released)/build/template.yaml ## Deploy, upgrade and delete a stack in an AWS emulator
	$(BIN)/pytest --quiet -m deploy tests/built/test_deploy.py

local-invoke: require-docker $(READY) $(call built,$(NATIVE)) ## Run WORKER=<name> in Docker, against a sandbox
	$(WITH_SAM) $(BIN)/python -m scripts.local_invoke $(call built,$(NATIVE)) $(WORKER)

require-docker:
	@scripts/require-docker $(or $(WORKER),$(error Name one: make local-invoke WORKER=write-agent-digest))

bench: $(READY) $(RUNTIME_READY) $(call built,$(NATIVE)) ## Measure the built functions [SECTIONS="latency cold-start"]
	@$(BIN)/python -m bench $(SECTIONS)

# ---------------------------------------------------------------- Pins

COMPILE := $(UV) pip compile --quiet --universal --no-header --no-annotate

lock: | $(UV) ## Pin the development tools and the layer's libraries
	$(COMPILE) --python-version 3.11 pyproject.toml --extra sandbox --group dev -o requirements-dev.txt
	$(COMPILE) --python-version 3.13 --group layer -c requirements-dev.txt -o layers/common/requirements.txt
	$(COMPILE) --python-version 3.13 scripts/tools/sam.in -o scripts/tools/sam.txt
	$(COMPILE) --python-version 3.13 scripts/tools/runtime.in -o scripts/tools/runtime.txt
	$(COMPILE) --python-version 3.13 scripts/tools/ministack.in -o scripts/tools/ministack.txt
	$(COMPILE) --python-version 3.13 scripts/tools/clients.in -o scripts/tools/clients.txt
	$(COMPILE) --python-version 3.13 scripts/tools/agents.in -o scripts/tools/agents.txt
