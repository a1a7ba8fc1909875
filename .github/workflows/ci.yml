# NOT YET RUN. This workflow passes actionlint, but GitHub has never run it.
# It publishes nothing. docs/development/releasing.md says what to do with the packages that it keeps.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  # The `rust-version` of Cargo.toml.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      - name: Test the library and the command
        run: cargo test --locked --no-fail-fast

  packages:
    strategy:
      fail-fast: false
      matrix:
        # A Linux binary can need a glibc as new as its builder's, so those runners are old ones.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - uses: actions/setup-node@v6
        with:
          node-version: "22"

      - name: Install Rust, pytest and uv
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          python -m pip install --constraint .ci/requirements.txt pytest uv

      - name: Build the packages
        run: python packaging/release.py

      - name: Run each package outside the checkout
        run: |
          cp -R target/dist "$RUNNER_TEMP/dist"
          cd "$RUNNER_TEMP/dist"
          git init --quiet

          for archive in archives/*.sha256; do
            python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1])' "${archive%.sha256}"
          done
          mv handoff-ledger-* unpacked
          unpacked/handoff write --task "Export invoices"

          uvx --no-index --find-links wheels handoff-ledger resume | grep "Export invoices"

          npm install --offline --prefix . ./npm/*.tgz
          npx --offline handoff-ledger resume | grep "Export invoices"

      - name: Test the packages with no Rust on the PATH
        if: runner.os == 'Linux'
        run: python -m pytest tests/packages
        env:
          RELEASE_DIR: target/dist

      - uses: actions/upload-artifact@v6
        with:
          name: packages-${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error
