#!/usr/bin/env bash
# Install the grader and its Python outside /autograder and /root, which student code cannot read.
# Gradescope's harness needs the image's own Python, so that is left unchanged.
set -euo pipefail
umask 022
prefix=${KERNELLAB_HOME:-/opt/kernellab}
source=$(cd "$(dirname "$0")" && pwd)
[ -e "$source/requirements.txt" ] || source=/autograder/source
cd "$source"

export UV_PYTHON_INSTALL_DIR=$prefix-python UV_PYTHON_PREFERENCE=${UV_PYTHON_PREFERENCE:-only-managed}
export UV_NO_CACHE=1 PATH=$PATH:$prefix-uv/bin
if ! command -v uv >/dev/null; then
  if ! python3 -m pip --version >/dev/null; then
    apt-get update
    apt-get install -y python3-pip
  fi
  python3 -m pip install --quiet --only-binary :all: --target "$prefix-uv" uv
fi
[ -x "$prefix/bin/python" ] || uv venv --no-project --python "$(cat python-version.txt)" "$prefix"

cp -r kernellab "$("$prefix/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
# The unprivileged user cannot write bytecode, so it is compiled here.
uv pip install --quiet --python "$prefix" --compile-bytecode -r requirements.txt -c constraints.txt

# Fail the build, rather than every submission, if the unprivileged user cannot run this Python.
cd /
setpriv --reuid=65534 --regid=65534 --clear-groups "$prefix/bin/python" -c 'import kernellab, numpy'
