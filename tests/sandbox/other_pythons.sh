#!/bin/sh
# Runs the sandbox's tests on each newer Python that is installed, on PATH or under pyenv.
# The sandbox needs neither torch nor Numba, so each gets a small environment inside .venv.
set -eu
cd "$(dirname "$0")/../.."
for version in ${VERSIONS:-3.12 3.13}; do
    python=
    for candidate in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
        if "$candidate" -c '' 2>/dev/null; then python=$candidate; fi
    done
    if [ -z "$python" ]; then
        echo "Python $version is not installed; skipped"
        continue
    fi
    venv=.venv/python$version
    [ -d "$venv" ] || "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --constraint constraints.txt \
        hypothesis numpy pyseccomp pytest pytest-timeout RestrictedPython
    "$venv/bin/python" -m pytest --quiet tests/sandbox "$@"
done
