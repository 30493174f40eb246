# make demo    run the pendulum stack for ten seconds and write its report to out/demo
# make test    lint, type-check and test; PYTEST_ARGS="-k watchdog" goes to pytest
# make bench   time the filter beside its peers; BENCH_ARGS goes to `python -m benchmarks`
#
# Each target installs what it needs into a venv here. PYTHON=python3.12 picks the interpreter of a new venv.

ifdef ROS_DISTRO
# ROS 2 is sourced. Its rclpy needs the system's packages, and its messages were compiled against the
# system's NumPy, so the venv sees the first and keeps the second.
# That Python is the distribution's own, whatever .python-version says.
export PYENV_VERSION ?= system
PYTHON ?= python3
FLAVOUR := -$(ROS_DISTRO)
VENV_FLAGS := --system-site-packages
PINS = numpy==$(shell $(PYTHON) -c 'import numpy; print(numpy.__version__)')
else ifeq ($(shell uname -sm),Linux x86_64)
# The only platform that has ROS 2 wheels.
ROS_EXTRA := ros
endif

# rclpy, OSQP and Pinocchio have no wheels for a Python later than the one in .python-version.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)

VENV := .venv$(FLAVOUR)
BENCH_VENV := .venv-bench$(FLAVOUR)
METADATA := package.xml pyproject.toml setup.py

# Nothing started here may reach a robot on the network. Humble reads only the older variable.
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
ifeq ($(ROS_DISTRO),humble)
export ROS_LOCALHOST_ONLY := 1
endif
unexport ROS_STATIC_PEERS ROS_DISCOVERY_SERVER

comma := ,
# Done once beside mypy, or each test process would do it again.
COMPILE_KERNELS := from safelin_ros import SafetyLayer; [*map(SafetyLayer.load, ("diff_drive", "quadrotor"))]

# $(call install,EXTRAS): create the venv that holds the target, install into it, and mark it done.
define install
@$(PYTHON) -c 'import sys; (3, 10) <= sys.version_info < (3, 15) or sys.exit("Python 3.10 to 3.14 is needed: set PYTHON")'
test -x $(@D)/bin/pip || $(PYTHON) -m venv $(VENV_FLAGS) $(@D)
$(@D)/bin/python -m pip install --quiet --disable-pip-version-check $(PINS) \
    --editable '.$(if $(strip $1),[$(subst $() ,$(comma),$(strip $1))])'
@touch $@
endef

.PHONY: demo test bench
.NOTPARALLEL:

demo: $(VENV)/.demo-installed
	$(VENV)/bin/safelin up pendulum --duration 10 --out out/demo

# A sourced ROS 2 brings pytest plugins that fail to load on current pytest, so ours are named.
# Node tests mostly wait, so three run at a time, each on a DDS domain of its own.
test: $(VENV)/.test-installed
	$(VENV)/bin/python -m ruff check .
	$(VENV)/bin/python -m ruff format --check .
	$(VENV)/bin/python -m compileall -q safelin_ros
	$(VENV)/bin/python -c '$(COMPILE_KERNELS)' & $(VENV)/bin/python -m mypy && wait $$!
	ROS_PYTHON_CHECK_FIELDS=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
	    $(VENV)/bin/python -m pytest -p xdist -p hypothesispytest -n 3 --dist worksteal $(PYTEST_ARGS)

# One peer needs PyTorch, whose default Linux build brings gigabytes of CUDA that the benchmarks never use.
# To avoid that, set PIP_EXTRA_INDEX_URL to PyTorch's index of CPU builds.
bench: $(BENCH_VENV)/.bench-installed
	$(BENCH_VENV)/bin/python -m benchmarks $(BENCH_ARGS)

$(VENV)/.demo-installed: $(METADATA)
	$(call install,$(ROS_EXTRA))

$(VENV)/.test-installed: $(METADATA)
	$(call install,$(ROS_EXTRA) test)

$(BENCH_VENV)/.bench-installed: $(METADATA)
	$(call install,$(ROS_EXTRA) bench)
