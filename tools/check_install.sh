#!/bin/bash
# Installs the built wheel, and the git URL, into clean environments, and plays outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
cd "$temporary_directory"
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

install_and_play() {
    "$1/bin/pip" install "$2"
    example=$("$1/bin/python" -c '
from importlib.resources import files
print(files("mhng_ros.examples") / "two-icubs.csv")')
    for preset in default paper; do
        "$1/bin/mhng" play "$example" --preset $preset --out "$1-$preset"
        test -s "$1-$preset/words.csv"
        test -s "$1-$preset/report.html"
    done
}

"${PYTHON:-python3}" -m venv wheel
"${PYTHON:-python3}" -m venv git
git clone --quiet "$checkout" clone  # A build would leave its files in the checkout.
wheel/bin/pip wheel --no-deps --wheel-dir dist ./clone
install_and_play wheel dist/mhng_ros-*.whl
install_and_play git "git+file://$checkout"
cmp wheel-default/words.csv git-default/words.csv
echo "The wheel and the git URL both install and play."
