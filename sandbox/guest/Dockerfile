# The image of the docker backend. BASE is any image of the Debian family.
ARG BASE=debian:bookworm-slim
FROM ${BASE}

ARG DEBIAN_PACKAGES="ca-certificates curl git python3 python3-pip python3-venv"
ARG PYTHON_PACKAGES="uv deno==2.9.6"

# A base that has these already needs no network.
RUN dpkg -s ${DEBIAN_PACKAGES} >/dev/null 2>&1 || ( \
      apt-get update && \
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${DEBIAN_PACKAGES} && \
      rm -rf /var/lib/apt/lists/* )

RUN PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir --only-binary :all: ${PYTHON_PACKAGES} && \
    (command -v python || ln -s "$(command -v python3)" /usr/local/bin/python) && \
    uv --version && deno --version

USER 65534:65534
