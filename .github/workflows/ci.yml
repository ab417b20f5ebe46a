name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The comparisons are with Debian 12's tools and files. Sampling and BPF tests need the privileges.
    container:
      image: node:20-bookworm
      options: --privileged
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # .ci/run takes actionlint from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: bash .ci/run
