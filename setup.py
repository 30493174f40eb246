"""One build for colcon, pip and uv. The version, maintainer and licence are those in package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "safelin_ros"
NODES = [
    "plant_simulator",
    "dynamics_estimator",
    "safety_filter",
    "cloud_reader",
    "policy",
    "watchdog",
    "recorder",
]
CONFIG_SUFFIXES = {".yaml", ".urdf", ".xml", ".perspective", ".rviz", ".py"}
PACKAGE_DATA = ["py.typed", "*.css", "*.html", "*.j2"]
MANIFEST = ElementTree.parse("package.xml")

REQUIREMENTS = [
    "jinja2",
    "joblib>=1.3",
    "matplotlib",
    "mcap>=1.6",
    "numba>=0.57",
    "numpy>=1.21",
    "osqp>=1.1,<1.2",  # The filter calls the compiled binding, which may change between minor releases.
    "pandas>=2",
    "pydantic>=2",
    "pyyaml",
    "rosbags>=0.11",
    "scipy",
    "tqdm",
]

# ROS 2 Kilted as third-party wheels, for a venv on Linux x86-64. A native ROS 2 install needs none of them.
ROS_WHEELS = [
    "ros-rclpy[fastrtps]==9.1.2",
    "ros-diagnostic-msgs==5.5.1",
    "ros-geometry-msgs==5.5.1",
    "ros-nav-msgs==5.5.1",
    "ros-rosgraph-msgs==2.3.0",
    "ros-sensor-msgs==5.5.1",
    "ros-std-msgs==5.5.1",
    "ros-std-srvs==5.5.1",
    "ros-visualization-msgs==5.5.1",
]

FEATURES = {
    "arm": ["pin"],
    "dask": ["dask[distributed]"],
    "gym": ["gymnasium>=1"],
    "mujoco": ["mujoco"],
}

TEST_TOOLS = [
    "hypothesis",
    "psutil",
    "pytest",
    "pytest-xdist",
    # A new minor release of a checker brings new findings, which would fail unchanged code.
    "mypy>=2.5,<2.6",
    "ruff>=0.17.8,<0.18",
    "types-PyYAML",
]

# The peers are pinned to the releases that the published figures were measured against.
PEERS = ["cbfpy[elastiqp]==0.1.0", "cvxpy", "pytorch_mppi", "stable-baselines3", "torch==2.13.0"]


def shared_files() -> list[tuple[str, list[str]]]:
    """The package's entry in the ament index, and what goes under share/safelin_ros."""
    config = [path for path in Path("config").rglob("*") if path.suffix in CONFIG_SUFFIXES]
    files = sorted([Path("package.xml"), *Path("launch").glob("*.launch.py"), *config])
    return [
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        *((Path("share", NAME, path.parent).as_posix(), [path.as_posix()]) for path in files),
    ]


# Pinocchio has no wheel for Humble's NumPy 1.21, so on its Python 3.10 the tests go without it.
feature_requirements = [
    *FEATURES["dask"],
    *FEATURES["gym"],
    *FEATURES["mujoco"],
    *(f"{requirement}; python_version >= '3.11'" for requirement in FEATURES["arm"]),
]

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    license=MANIFEST.findtext("license"),
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    include_package_data=False,
    # Humble's setuptools reads `**` as exactly one folder.
    package_data={"": [folder + pattern for folder in ("", "**/") for pattern in PACKAGE_DATA]},
    data_files=shared_files(),
    zip_safe=False,
    python_requires=">=3.10",
    install_requires=REQUIREMENTS,
    extras_require={
        **FEATURES,
        "ros": ROS_WHEELS,
        "test": [*TEST_TOOLS, *feature_requirements],
        "bench": [*PEERS, "psutil", *feature_requirements],
    },
    entry_points={
        "console_scripts": [
            f"safelin = {NAME}.cli.main:main",
            f"safelin_plan = {NAME}.cli.plan:main",
            *(f"{node} = {NAME}.ros.nodes.{node}:main" for node in NODES),
        ]
    },
)
