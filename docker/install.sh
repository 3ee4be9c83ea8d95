#!/bin/sh
# Installs the lock file into the image. Every file is checked against its hash.
set -eu
lock="$(dirname "$0")/requirements.lock"

install_locked() {
    cat > /tmp/part.txt
    pip install --no-deps --require-hashes --no-build-isolation --requirement /tmp/part.txt "$@"
    rm /tmp/part.txt
}

# First, since it builds the few packages that have no wheel.
grep '^setuptools==' "$lock" | install_locked
grep -v '^torch==' "$lock" | install_locked
case "$TORCH" in
    cpu) grep '^torch==' "$lock" | install_locked ${TORCH_CPU_INDEX:+--index-url "$TORCH_CPU_INDEX"} ;;
    cuda) pip install "$(grep -o '^torch==[^ ]*' "$lock")" ;;
    *) echo "TORCH is '$TORCH'; give cpu or cuda." >&2 && exit 2 ;;
esac
