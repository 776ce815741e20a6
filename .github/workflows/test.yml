name: Test

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Let scripts/loopback-only make a network namespace, and require one
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          echo HOSTLER_REQUIRE_LOOPBACK_ONLY=1 >>"$GITHUB_ENV"
      - if: runner.os == 'Linux'
        run: make test PYTHON=python
      - if: runner.os == 'macOS'
        name: Run the suites that need no /proc
        run: >-
          make test PYTHON=python
          ARGS="tests/platform tests/contract tests/store tests/workspace tests/undo tests/permissions tests/client tests/released"
      - if: runner.os == 'Windows'
        shell: bash
        run: |
          python -m pip install -c constraints.txt -e '.[dev]'
          npm ci --prefix tests/clis
          python -m pytest tests/windows tests/platform tests/store/test_wakeups.py
