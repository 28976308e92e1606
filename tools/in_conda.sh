#!/bin/bash
# Runs a command in a conda environment, whichever tool created it:  in_conda.sh PREFIX COMMAND...
CONDA_PREFIX=$(cd "$1" && pwd) || exit
export CONDA_PREFIX PATH="$CONDA_PREFIX/bin:$PATH"
for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    . "$hook"
done
shift
exec "$@"
