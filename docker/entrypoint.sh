#!/bin/sh
# Makes the mounted folder a DVC project, then runs the command. It replaces nothing that is there.
# The code and the hashes stay links into the image, where no stage can rewrite them.
set -eu
image=/opt/neuro-repro

if [ ! -w . ]; then
    echo "The folder mounted at /work is not writable. Create it first, and add --user \$(id -u)." >&2
    exit 2
fi

# Usage: provide COMMAND NAME...
provide() {
    how=$1 && shift
    for name in "$@"; do
        [ -e "/work/$name" ] || { mkdir -p "/work/$(dirname "$name")" && $how "$image/$name" "/work/$name"; }
    done
}

cd "$image"
provide "ln -s" neuro_repro specs/*.yaml specs/examples paper_figures/SHA256SUMS paper_figures/reference.json pipelines/smoke/paper_figures/*
provide "cp -r" dvc.yaml .dvc/config .dvcignore pipelines/index.yaml pipelines/*/dvc.yaml specs/plugins
provide "cp -r" $(ls -d paper_figures/*/)
cd /work
exec "$@"
