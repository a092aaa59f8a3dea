# The quick tests and one training on each supported system. This workflow has not run yet.
name: Systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-latest, python: "3.11" }
          - { system: macos-latest, python: "3.12" }
          - { system: windows-latest, python: "3.13" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Set up
        id: setup
        run: python run.py setup --dev
      - name: Train in a worker, with the usual encoder
        run: python run.py smoke
      - name: Run the quick tests
        if: ${{ !cancelled() && steps.setup.outcome == 'success' }}
        run: python run.py test
        env:
          # Tests write their files in the default encoding. The training above runs without this.
          PYTHONUTF8: "1"
