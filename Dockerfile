# `docker run neuro-repro dvc repro` regenerates every published result. See docs/reproducibility.md.

# The exact tag, not a digest: we could not look the digest up.
ARG BASE=docker.io/library/python:3.11.7-slim-bookworm
FROM --platform=linux/amd64 ${BASE}

# cpu, or cuda for PyPI's build of the same torch with NVIDIA's libraries, which have no hashes here.
ARG TORCH=cpu
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu

ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY requirements.lock docker/install.sh /opt/neuro-repro/
RUN python3 -m venv /opt/venv && sh /opt/neuro-repro/install.sh

# No output of the pipeline is copied (see .dockerignore), so that `dvc repro` really computes.
COPY . /opt/neuro-repro
RUN pip install --no-deps --no-build-isolation --editable /opt/neuro-repro \
    && python -m compileall -q /opt/neuro-repro/neuro_repro \
    && chmod -R a+rX /opt/neuro-repro \
    && useradd --uid 1000 --no-create-home researcher \
    && install -d -m 1777 /work

# With HOME and USER set, any --user works.
ENV HOME=/tmp USER=researcher DVC_NO_ANALYTICS=1
USER researcher
WORKDIR /work
VOLUME /work
ENTRYPOINT ["/opt/venv/bin/python", "/opt/neuro-repro/docker/entrypoint.py"]
CMD ["dvc", "repro"]
