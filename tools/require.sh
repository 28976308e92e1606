#!/bin/sh
# Names each missing system dependency, and how to install it:  require.sh ros PYTHON | sim CONDA
status=0
report_missing() {
    echo "Missing: $1. $2" >&2
    status=2
}
apt_hint="On Debian or Ubuntu: sudo apt install"

case $1 in
ros)
    "$2" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' 2>/dev/null || {
        report_missing "a Python that has ROS wheels, which is 3.11 to 3.14" \
            "Install one, as with 'pyenv install 3.14'. To name one: make PYTHON=/path/to/python"
        exit $status
    }
    "$2" -c 'import ensurepip' 2>/dev/null || report_missing "Python's venv module" "$apt_hint python3-venv"
    headers=$("$2" -c 'import sysconfig; print(sysconfig.get_path("include"))')
    [ -f "$headers/Python.h" ] || report_missing "Python's headers" "$apt_hint python3-dev"
    command -v cmake >/dev/null || report_missing "CMake" "$apt_hint cmake"
    ;;
sim)
    command -v "$2" >/dev/null || report_missing "micromamba, mamba or conda, which installs Gazebo" \
        "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    PATH=$PATH:/sbin ldconfig -p 2>/dev/null | grep -Eq 'libEGL_(mesa|nvidia)' ||
        report_missing "an EGL driver, which Gazebo renders with" "$apt_hint libegl1 libegl-mesa0 libgl1-mesa-dri"
    ;;
esac
command -v "${CXX:-c++}" >/dev/null || report_missing "a C++ compiler" "$apt_hint g++"
exit $status
