name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Check that the tag is the version in deno.json
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - name: Compile the binaries
        run: |
          for target in {x86_64,aarch64}-{unknown-linux-gnu,apple-darwin} x86_64-pc-windows-msvc; do
            deno task compile --target "$target"
          done
      - run: deno task package
      - run: deno task vsix
      - name: Gather the files and their checksums
        run: |
          mkdir release
          find dist -maxdepth 1 -type f -exec cp -t release install.sh {} +
          cd release
          sha256sum -- * >../SHA256SUMS
          mv ../SHA256SUMS .
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          if-no-files-found: error

  run:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, file: friday-dev-x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, file: friday-dev-aarch64-unknown-linux-gnu }
          - { os: macos-15, file: friday-dev-aarch64-apple-darwin }
          - { os: macos-15-intel, file: friday-dev-x86_64-apple-darwin }
          - { os: windows-2025, file: friday-dev-x86_64-pc-windows-msvc.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - name: Run the binary on its own system
        shell: bash
        env:
          FILE: ${{ matrix.file }}
        run: |
          program="$PWD/$FILE"
          chmod +x "$program"
          "$program" --version | grep -F "${GITHUB_REF_NAME#v}"
          git init --quiet app
          cd app
          git -c user.name=Test -c user.email=test@example.com commit --quiet --allow-empty --message Start
          "$program" task create "Try the release"
          "$program" task list | grep -F "Try the release"
          "$program" agent new hello
          "$program" exec hello '{"name":"release"}' | grep -F '"ok":true'

  publish:
    needs: [test, run]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
