name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      # Tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go vet ./...
      - if: runner.os != 'Windows'
        run: go test -timeout 25m ./...
      # The end-to-end scripts in cmd/goal need a POSIX shell for their agents and checks.
      - if: runner.os == 'Windows'
        run: go list ./... | grep -vx goal/cmd/goal | xargs go test -timeout 25m
      - run: go run ./cmd/goal demo
