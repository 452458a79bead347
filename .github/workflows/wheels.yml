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
        python: ["3.14", "3.14t"]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --interpreter ${{ matrix.python }}
          manylinux: auto
          rust-toolchain: "1.100"
      - name: Install the wheel and what the tests need
        env:
          GROUP: ${{ endsWith(matrix.python, 't') && 'test-free-threaded' || 'test' }}
        run: python -m pip install --group "$GROUP" "$(echo dist/*.whl)[cli,plot]"
      - run: python -m pytest --quiet --numprocesses auto
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: dist

  source:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup default 1.100
      - run: bash .ci/run
      - run: .venv/bin/maturin sdist --out dist
      - name: Install the sdist outside the checkout, and run the README's main job
        working-directory: ${{ runner.temp }}
        run: |
          python -m venv from-sdist
          source from-sdist/bin/activate
          sdist=$(echo "$GITHUB_WORKSPACE"/dist/*.tar.gz)
          pip install "${sdist}[cli,plot]"
          tar --extract --file "$sdist" --strip-components 1 --wildcards '*/examples/*'
          fourfold report examples/preds/ --true label --pred new --baseline old --by country \
              --feature age --feature device --require 'f1_macro.change.low>=-0.01' --output report.html
          grep --quiet 'new is better than old' report.html
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
