name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Remove Docker's containerd, which conflicts with the distribution's
        run: sudo apt-get remove -y containerd.io
      - name: Run CI as root, which real kubelets need
        run: sudo env "PATH=$PATH" CI=true bash .ci/run
