# make demo    Solves a million stress tensors, beside NumPy.
# make test    Runs every test. Those that need a GPU are skipped, and say so, where there is none.
# make bench   Runs the benchmark; choose rows with ROWS="cpu-eigh-3 eigh-8".
# make lint    Runs the format checks, linters and type checker. `make format` repairs the format.
#
# Each first installs what it needs: Debian or Ubuntu packages through apt, and Python packages into build/venv.

BUILD ?= build
PYTHON ?= /usr/bin/python3
CMAKE_OPTIONS ?=

# Compile for the GPUs that are here, or else for Hopper.
gpus = $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | grep -Ex '[89].|1..' | sort -u | paste -sd ';')
export CUDAARCHS ?= $(or $(gpus),90)
export CMAKE_CXX_COMPILER_LAUNCHER ?= ccache
export CMAKE_CUDA_COMPILER_LAUNCHER ?= ccache

library_packages := g++ gfortran cmake ninja-build ccache pkg-config libopenblas-dev libxsimd-dev nlohmann-json3-dev python3-dev python3-venv
test_packages := libgtest-dev libboost-context-dev libeigen3-dev libopenmpi-dev openmpi-bin
bin := $(BUILD)/venv/bin
pip := $(bin)/python -m pip install --disable-pip-version-check
install = $(pip) --no-build-isolation -Cbuild-dir=$(BUILD)/cmake -Cbuild.verbose=false -Clogging.level=WARNING -v . \
  $(addprefix -Ccmake.define.,SHOAL_BUNDLE_OPENBLAS=OFF $(1) $(CMAKE_OPTIONS))

.PHONY: demo test bench lint format library everything
.NOTPARALLEL:

demo: library
	$(bin)/python examples/stress_demo.py

test: everything $(BUILD)/test.group
	ctest --test-dir $(BUILD)/cmake --output-on-failure --parallel $$(nproc)
	$(bin)/python -m pytest -q

bench: everything
	$(BUILD)/cmake/bin/shoal-bench $(ROWS)

lint: everything $(BUILD)/test.group $(BUILD)/lint.group
	scripts/lint $(BUILD)

format: $(BUILD)/lint.group
	scripts/lint $(BUILD) --format

library: $(BUILD)/build.group
	$(call install,SHOAL_TESTS=OFF SHOAL_BENCH=OFF)

everything: $(BUILD)/build.group
	@scripts/install-packages $(library_packages) $(test_packages)
	$(call install,SHOAL_TESTS=ON SHOAL_BENCH=ON)

$(bin)/python:
	@scripts/install-packages $(library_packages)
	$(PYTHON) -m venv $(BUILD)/venv
	$(pip) --quiet 'pip>=25.1'

$(BUILD)/%.group: pyproject.toml | $(bin)/python
	@echo "Installing the Python packages of the group '$*' in pyproject.toml into $(BUILD)/venv"
	$(pip) --progress-bar off --group $*
	@touch $@
