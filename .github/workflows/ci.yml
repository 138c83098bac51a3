# The steps of .ci/run, with each cross target in a job of its own and so with all of its tests.
name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  host:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ./dev test
      - run: ./dev test asan
      - run: ./dev test tsan
      - run: ./dev fuzz
      - run: ./dev ports
      - run: ./dev lint

  targets:
    runs-on: ubuntu-latest
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v4
      - id: list
        run: echo "names=$(./dev targets | jq -Rnc '[inputs]')" >>"$GITHUB_OUTPUT"

  cross:
    needs: targets
    name: ${{ matrix.target }}
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.targets.outputs.names) }}
    steps:
      - uses: actions/checkout@v4
      - run: ./dev matrix ${{ matrix.target }}
