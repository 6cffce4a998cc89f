name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - run: deno task test

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - name: The sandbox under Seatbelt
        run: deno task test tests/e2e/sandbox_portable_test.ts
      - name: All other tests that need no Linux namespace
        if: ${{ !cancelled() }}
        run: |
          left=$(printf 'tests/e2e/%s_test.ts,' autonomy network package_sources sandbox_leaks vendor_network sandbox_portable)
          deno task test tests "--ignore=${left%,}"

  binary:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - run: deno task compile
      - run: deno task test tests/e2e
        env:
          FRIDAY_DEV_BIN: dist/friday-dev
