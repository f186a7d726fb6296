#!/bin/sh
# Runs the sandbox's tests on other builds of Python: for each version, conda-forge's where
# micromamba, mamba or conda can fetch it, and one that is installed on PATH or under pyenv.
# The sandbox needs neither torch nor Numba, so each gets a small environment inside .venv.
set -eu
cd "$(dirname "$0")/../.."
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
passed= failed= missing=

from_conda_forge() {
    prefix=$PWD/.venv/pythons/conda-forge-$1
    [ -n "$conda" ] || return 1
    [ -x "$prefix/bin/python" ] || "$conda" create --quiet --yes --prefix "$prefix" \
        --override-channels --channel conda-forge "python=$1" >&2 || return 1
    echo "$prefix/bin/python"
}

from_this_machine() {
    for python in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        if "$python" -c '' 2>/dev/null; then echo "$python" && return; fi
    done
    return 1
}

for version in ${VERSIONS:-3.11 3.12 3.13 3.14}; do
    for origin in conda_forge this_machine; do
        build=$version-$origin
        if ! python=$("from_$origin" "$version"); then
            missing="$missing $build"
            continue
        fi
        venv=.venv/pythons/$build
        echo "Python $build"
        if { [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv"; } &&
            "$venv/bin/pip" install --quiet --disable-pip-version-check \
                --constraint constraints.txt \
                hypothesis numpy pyseccomp pytest pytest-timeout RestrictedPython &&
            "$venv/bin/python" -m pytest --quiet tests/sandbox "$@"; then
            passed="$passed $build"
        else
            failed="$failed $build"
        fi
    done
done

printf 'Passed:%s\nFailed:%s\nNot found:%s\n' "${passed:- none}" "${failed:- none}" "${missing:- none}"
if [ -z "$passed$failed" ]; then
    echo "error: no Python was tested; install micromamba, or another version of Python" >&2
    exit 1
fi
[ -z "$failed" ]
