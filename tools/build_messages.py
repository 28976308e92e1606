"""Builds the package's messages with colcon on top of the ROS wheels, for the make targets.

Run it with the Python of the target environment. They go to its `messages` directory.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PACKAGE_ENTRIES = (
    "package.xml",
    "CMakeLists.txt",
    "cmake",
    "config",
    "launch",
    "mhng_ros",
    "msg",
    "srv",
    "worlds",
)


def patch_include_directories() -> None:
    """Replace the build machine's include directories in the wheels' CMake files with ours."""
    import numpy

    directories = f"{sysconfig.get_path('include')};{numpy.get_include()}"
    for export in Path(sys.prefix).glob("share/*/cmake/*_generator_pyExport.cmake"):
        export.write_text(re.sub(r'"/opt/python/[^"]*"', f'"{directories}"', export.read_text()))


def copy_package(source: Path) -> Path:
    """Copy the package to `source`: CMake rejects include directories inside the source tree."""
    shutil.rmtree(source, ignore_errors=True)
    ignored_patterns = shutil.ignore_patterns(".*", "__pycache__")
    source.mkdir(parents=True)
    for entry in (CHECKOUT / name for name in PACKAGE_ENTRIES):
        if entry.is_dir():
            shutil.copytree(entry, source / entry.name, ignore=ignored_patterns)
        else:
            shutil.copy2(entry, source)
    return source


def build_workspace(workspace: Path) -> None:
    """Run colcon on the checkout, and on tf2_msgs, for which there is no wheel."""
    patch_include_directories()
    source = copy_package(workspace / "source")
    command = [sys.executable, "-m", "colcon", "--log-base", workspace / "log", "build"]
    command += ["--paths", source, CHECKOUT / "tools/tf2_msgs", "--merge-install"]
    command += ["--build-base", workspace / "build", "--install-base", workspace / "install"]
    command += ["--cmake-force-configure", "--cmake-args", "-DBUILD_TESTING=OFF", "-Wno-dev"]
    command += [f"-DPython3_EXECUTABLE={sys.executable}", "--no-warn-unused-cli"]
    prefixes = {"AMENT_PREFIX_PATH": sys.prefix, "CMAKE_PREFIX_PATH": sys.prefix}
    # The wheels put conda's libraries first, which only conda's own CMake is built for.
    path = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    environment = os.environ | prefixes | {"MAKEFLAGS": f"-j{os.cpu_count()}", "PATH": path}
    if subprocess.run(command, env=environment).returncode:
        sys.exit(f"The messages did not build. The full log is in {workspace / 'log'}.")
    link_generated_modules(workspace)


def link_generated_modules(workspace: Path) -> None:
    """Make the generated Python importable, but not colcon's copy of the checkout."""
    (installed,) = workspace.glob("install/lib/python*/site-packages")
    exposed = workspace / "python"
    shutil.rmtree(exposed, ignore_errors=True)
    (exposed / "mhng_ros").mkdir(parents=True)
    for pattern in ("tf2_msgs", "mhng_ros/msg", "mhng_ros/srv", "mhng_ros/*.so"):
        for generated in installed.glob(pattern):
            (exposed / generated.relative_to(installed)).symlink_to(generated)


def link_environment(workspace: Path) -> None:
    """Put the checkout, then the messages, on this environment's path, with nothing to source."""
    site = Path(sysconfig.get_path("purelib"))
    (site / "mhng_ros_messages.pth").write_text(f"{CHECKOUT}\n{workspace / 'python'}\n")
    libraries = site / "ros_messages.libs"  # The wheels put ros_*.libs on LD_LIBRARY_PATH.
    libraries.unlink(missing_ok=True)
    libraries.symlink_to(workspace / "install/lib")


if __name__ == "__main__":
    build_workspace(workspace := Path(sys.prefix, "messages"))
    link_environment(workspace)
