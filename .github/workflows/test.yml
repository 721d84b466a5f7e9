---
name: Test

"on":
  push:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # A push gets the gate. Each night, and on request, the slow tests and the whole sweeps run too.
    env:
      NIGHTLY: ${{ github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}
    timeout-minutes: 240
    # The test bed needs Debian, and starts containers and a VM of its own.
    container:
      image: debian:12
      options: --privileged --volume /var/lib/containers
    steps:
      - run: apt-get update && apt-get install --yes ca-certificates git make python3 python3-venv
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # one test runs the first release
      - run: git config --global --add safe.directory "$PWD"
      - if: env.NIGHTLY != 'true'
        run: bash .ci/run
        timeout-minutes: 20
      - if: env.NIGHTLY == 'true'
        run: make test-full test-exhaustive

  # Real images and NVIDIA's own servers, so only by hand.
  live:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - {image: "ubuntu:22.04", prepare: "apt-get update && apt-get install --yes make python3 python3-venv sudo"}
          - {image: "ubuntu:24.04", prepare: "apt-get update && apt-get install --yes make python3 python3-venv sudo"}
          - {image: "rockylinux/rockylinux:9", prepare: "dnf install --assumeyes make python3.12 sudo", python: python3.12}
    container:
      image: ${{ matrix.image }}
      options: --cap-add PERFMON
    env:
      LC_ALL: C.UTF-8
      PYTHON: ${{ matrix.python || 'python3' }}
    steps:
      - run: ${{ matrix.prepare }}
      - uses: actions/checkout@v4
      - run: useradd --create-home ann
      - name: Set up from NVIDIA's repositories, and prove it
        run: make provision ARGS="-e profiling_users=ann -e profiling_source=nvidia"
      - name: A rerun changes nothing
        run: make provision ARGS="-e profiling_users=ann -e profiling_source=nvidia" | grep ' changed=0 .* failed=0 '
      - name: Remove it
        run: .provision/*/bin/ansible-playbook gpulab.profiling.remove
