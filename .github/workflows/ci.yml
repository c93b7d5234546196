name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        node: ["20.20", "24"]
    # Debian, because .ci/run installs its Chromium and Redis.
    container: node:${{ matrix.node }}-bookworm
    steps:
      - uses: actions/checkout@v4
      # The Kubernetes tests install their control plane with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: bash .ci/run
