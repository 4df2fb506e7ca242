name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The lab takes Debian's builds of real programs, and makes namespaces of its own.
    container:
      image: rust:1.95-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Install what .ci/run starts from
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
          apt-get update -q && apt-get install -y -q python3-venv
          curl --fail --silent --location --output /usr/local/bin/micromamba \
            https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0/micromamba-linux-64
          chmod +x /usr/local/bin/micromamba
      # containerd cannot keep its state on the container's own overlay file system.
      - run: TMPDIR=$RUNNER_TEMP .ci/run
