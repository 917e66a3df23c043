name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
        # The browser tests use the Chrome that each runner comes with.
        include:
          - os: windows-latest
            chrome: C:\Program Files\Google\Chrome\Application\chrome.exe
          - os: macos-latest
            chrome: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
          - os: ubuntu-latest
            chrome: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          # As on a user's computer, uv then has to find or download the version in .python-version.
          python-version: "3.15"
      - run: python run.py test
        env:
          CHROMIUM: ${{ matrix.chrome }}
