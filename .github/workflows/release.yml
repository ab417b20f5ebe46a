name: Release

on:
  push:
    tags: ["v*"]
  # Builds and tests without publishing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, target: linux-arm64 }
          - { runner: macos-15, target: macos-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    env:
      EXECUTABLE: dist/objscope-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          # A release is built from the lock file alone.
          package-manager-cache: false
      - run: bin/deno task compile "$EXECUTABLE"
      - run: scripts/smoke_test.sh "$EXECUTABLE"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          "$EXECUTABLE" --version | grep -F "objscope ${GITHUB_REF_NAME#v} "
      - uses: actions/upload-artifact@v7
        with:
          name: objscope-${{ matrix.target }}
          path: ${{ env.EXECUTABLE }}
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum objscope-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes objscope-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
