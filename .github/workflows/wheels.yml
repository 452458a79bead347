name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
          rust-toolchain: stable
      - name: Install the wheel and what the tests need
        run: |
          python -m pip install --upgrade pip
          python -m pip install --group test dist/*.whl
      - run: python -m pytest --quiet
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  source:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.x"
      - run: rustup update stable
      - run: bash .ci/run
      - name: Build the sdist and run the example from it
        run: |
          .venv/bin/maturin sdist --out dist
          python -m pip install dist/*.tar.gz
          python examples/digits.py
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
