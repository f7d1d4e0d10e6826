name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  NODE_VERSION: 24

jobs:
  package:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    strategy:
      matrix:
        include:
          - { platform: linux_amd64, runner: ubuntu-24.04 }
          - { platform: linux_arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin_amd64, runner: macos-15-intel }
          - { platform: darwin_arm64, runner: macos-15 }
          - { platform: windows_amd64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ env.NODE_VERSION }}
      - run: npm run package
      - run: npm run smoke-test
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: release/kubectl-network-inspect_*_${{ matrix.platform }}.*
          if-no-files-found: error

  assemble:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ env.NODE_VERSION }}
      - name: Check that the tag is the version in package.json
        run: test "$GITHUB_REF_NAME" = "v$(npm pkg get version | tr -d '"')"
      - uses: actions/download-artifact@v5
        with:
          path: release
          merge-multiple: true
      - name: Write the manifest for all platforms
        run: npm run package -- --assemble --base-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
