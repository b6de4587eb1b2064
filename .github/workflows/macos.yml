name: macOS
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  test:
    runs-on: macos-26 # Apple Silicon, with Xcode 26.
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ~/Library/Caches/ccache
          key: macos-${{ github.sha }}
          restore-keys: macos-
      - run: ./dev test
