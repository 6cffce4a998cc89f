name: Set up the tests
description: Installs Deno and what `deno task test` cannot install by itself.
runs:
  using: composite
  steps:
    - uses: denoland/setup-deno@v2
      with:
        deno-version: 2.9.6
        cache: true
    - uses: mamba-org/setup-micromamba@v2
    - if: runner.os == 'Linux'
      name: Allow the user namespaces that the sandbox and the tests need
      shell: bash
      run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - if: runner.os == 'macOS'
      shell: bash
      run: |
        brew install go maven nats-server shellcheck
        mkdir "$RUNNER_TEMP/bin"
        printf '#!/bin/sh\nexec "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" "$@"\n' >"$RUNNER_TEMP/bin/google-chrome"
        chmod +x "$RUNNER_TEMP/bin/google-chrome"
        echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
    - uses: actions/cache@v4
      with:
        path: .cache/tools
        key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('scripts/tools/*') }}
