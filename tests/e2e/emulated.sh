#!/usr/bin/env bash
# Runs the README's sweep and some tests on another platform's builds of Python and the wheels, on x86-64 Linux.
#
#   tests/e2e/emulated.sh windows FOLDER   needs micromamba, uv, and Debian's wine and wine64
#   tests/e2e/emulated.sh arm FOLDER       needs micromamba, uv, and Debian's qemu-user and libc6-arm64-cross
#
# FOLDER gets that Python and the results. It is too slow for CI.
set -euo pipefail
platform=$1 folder=$(realpath -m "$2")
cd "$(dirname "$0")/../.."

fetch() {  # conda's name for the platform, uv's, and the place of the packages
    [ -d "$folder/python" ] || micromamba create -qy -p "$folder/python" --platform "$1" -c conda-forge python=3.11
    uv pip install -q --python-version 3.11 --python-platform "$2" --target "$folder/python/$3" \
        -r pyproject.toml hypothesis pytest pytest-xdist
}

case $platform in
windows)
    fetch win-64 x86_64-pc-windows-msvc Lib/site-packages
    # Wine's own C runtime lacks functions that numpy calls, so Microsoft's is used, which comes with this Python.
    export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b"
    export WINEPATH="Z:$folder/python/Library/bin"
    wine winecfg -v win10
    python() { wine "$folder/python/python.exe" "$@" < /dev/null 2>&1 | cat; }  # its streams must be pipes
    tests=(tests/e2e/test_windows.py tests/core/test_shell.py tests/storage/test_folder_publishing.py)
    ;;
arm)
    fetch linux-aarch64 aarch64-manylinux_2_28 lib/python3.11/site-packages
    # Workers start sys.executable, so that must be a program that this machine can run.
    printf '#!/bin/sh\nexec qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -0 "$0" "$0"3.11 "$@"\n' \
        | install /dev/stdin "$folder/python/bin/python"
    python() { "$folder/python/bin/python" "$@"; }
    tests=(tests/mlpcore/test_kernel.py)
    ;;
*)
    echo "The platform is windows or arm." >&2
    exit 2
    ;;
esac

python -m experiments.sweep -m lr=0.2,0.004 act=sigmoid,tanh results="$folder/results"
python -m pytest -n0 "${tests[@]}"
