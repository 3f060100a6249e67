name: Binary

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x64 }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64 }
          - { runner: macos-15, platform: macos-arm64 }
          - { runner: macos-15-intel, platform: macos-x64 }
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6

      - name: Install bubblewrap and tmux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap tmux
          # Ubuntu otherwise denies bubblewrap its namespaces.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          # Without this check, the tests that need it would only skip.
          bwrap --unshare-all --ro-bind / / true
      - name: Install tmux
        if: runner.os == 'macOS'
        run: brew install tmux

      - name: Compile
        run: |
          deno install --frozen
          deno task compile
          mkdir "$RUNNER_TEMP/bin"
          mv dist/bin/agentcore "$RUNNER_TEMP/bin"

      - name: Test the binary
        env:
          AGENTCORE_TEST_BINARY: ${{ runner.temp }}/bin/agentcore
          AGENTCORE_TEST_SLOW: 1
        run: |
          "$AGENTCORE_TEST_BINARY" doctor
          deno test -A --no-check --parallel tests/e2e tests/sandbox

      # An artifact loses a file's mode, which an archive keeps.
      - name: Pack
        run: tar -czf agentcore-${{ matrix.platform }}.tar.gz -C "$RUNNER_TEMP/bin" agentcore
      - uses: actions/upload-artifact@v4
        with:
          name: agentcore-${{ matrix.platform }}
          path: agentcore-${{ matrix.platform }}.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish the binaries with their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum agentcore-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes agentcore-*.tar.gz SHA256SUMS
