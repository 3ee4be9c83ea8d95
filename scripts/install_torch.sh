#!/bin/sh
# Usage: install_torch.sh BIN cpu|cuda INDEX. Puts torch's CPU build in place, since on Linux PyPI has only the CUDA one.
set -eu
bin=$1 build=$2 index=$3
pin=$(grep -o '^torch==[^ ]*' requirements.lock)

case "$build" in
    cpu | cuda) ;;
    *) echo "TORCH is '$build'; give cpu or cuda." >&2 && exit 2 ;;
esac
if [ "$build" = cuda ] || [ "$(uname)" != Linux ] || "$bin/pip" freeze | grep -q "^$pin"; then
    exit 0
fi

# A mirror that pip is set up for may have it.
"$bin/pip" install --quiet --no-deps "$pin+cpu" 2> /dev/null ||
    "$bin/pip" install --quiet --no-deps --index-url "$index" "$pin+cpu" || {
    echo "torch's CPU build could not be fetched from $index." >&2
    echo "Give make another TORCH_CPU_INDEX, or TORCH=cuda for PyPI's build, which runs on CPUs too but takes 2.7 GB." >&2
    exit 1
}
