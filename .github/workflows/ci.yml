# This workflow has never been run. `npm run check` lints it.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci

      # The suites fetch their tools from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - name: Install the desktop and Wine
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends jq sqlite3 iproute2 libgtk-3-0t64 libnss3 \
            libasound2t64 libgbm1 libxss1 libnotify4 fonts-dejavu-core xvfb xauth dbus-x11 trayer dunst xdotool imagemagick \
            wine wine64 busybox locales postgresql
          # Real clients run only inside a network namespace, which Ubuntu denies to ordinary users.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Its result is the same on every system.
      - run: npm run check
        if: runner.os == 'Linux'

      # A test that cannot run on a system is listed with its reason. On Linux that fails the run.
      - run: npm test -- public

  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    # Apple can take most of an hour to notarise.
    timeout-minutes: 90
    env:
      SIGNS: ${{ github.event_name == 'push' }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - name: Package, and sign with whatever secrets are set
        run: npm run package
        env:
          # A pull request gets no certificate, but its Mac build must still be signed ad hoc.
          CSC_FOR_PULL_REQUEST: "true"
          CSC_LINK: ${{ env.SIGNS == 'true' && runner.os == 'macOS' && secrets.MAC_CERTIFICATE || '' }}
          CSC_KEY_PASSWORD: ${{ env.SIGNS == 'true' && runner.os == 'macOS' && secrets.MAC_CERTIFICATE_PASSWORD || '' }}
          APPLE_ID: ${{ env.SIGNS == 'true' && runner.os == 'macOS' && secrets.APPLE_ID || '' }}
          APPLE_APP_SPECIFIC_PASSWORD: ${{ env.SIGNS == 'true' && runner.os == 'macOS' && secrets.APPLE_APP_SPECIFIC_PASSWORD || '' }}
          APPLE_TEAM_ID: ${{ env.SIGNS == 'true' && runner.os == 'macOS' && secrets.APPLE_TEAM_ID || '' }}
          WIN_CSC_LINK: ${{ env.SIGNS == 'true' && runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE || '' }}
          WIN_CSC_KEY_PASSWORD: ${{ env.SIGNS == 'true' && runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE_PASSWORD || '' }}
      - run: codesign --verify --deep --strict release/mac*/Hypha.app
        if: runner.os == 'macOS'
      - uses: actions/upload-artifact@v4
        with:
          name: hypha-${{ runner.os }}
          if-no-files-found: error
          path: |
            release/*.AppImage
            release/*.tar.gz
            release/*.dmg
            release/*.zip
            release/*.exe
            release/*.blockmap
            release/latest*.yml

  # The release is also the update feed, at https://github.com/OWNER/REPO/releases/latest/download.
  publish:
    if: github.ref_type == 'tag'
    needs: [test, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: hypha-*
          merge-multiple: true
          path: release
      - name: Check that each system's feed offers the tag's version
        run: |
          for feed in latest.yml latest-mac.yml latest-linux.yml; do
            grep --fixed-strings --line-regexp "version: ${GITHUB_REF_NAME#v}" "release/$feed"
          done
      - run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
