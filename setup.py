"""Lists the packages, with the data directories that ROS convention keeps at the top level."""

from setuptools import find_namespace_packages, setup

DATA_DIRECTORIES = {
    "mhng_ros.config": "config",
    "mhng_ros.worlds": "worlds",
    "mhng_ros.definitions": "msg",
}

setup(
    packages=[
        *find_namespace_packages(include=["mhng_ros", "mhng_ros.*"], exclude=["*.__pycache__"]),
        *DATA_DIRECTORIES,
    ],
    package_dir={"mhng_ros": "mhng_ros", **DATA_DIRECTORIES},
    package_data={"": ["*.*"]},
)
