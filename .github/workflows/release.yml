name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  RUSTUP_TOOLCHAIN: "1.95"
  # This repository's own packages.
  REGISTRY: ghcr.io
jobs:
  test:
    uses: ./.github/workflows/test.yml

  linux:
    runs-on: ubuntu-24.04
    # The program needs a glibc as new as the one that it is built with. buildah needs the privileges.
    container:
      image: rust:1.95-bookworm
      options: --privileged
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Install the compilers
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target aarch64-unknown-linux-gnu
          apt-get update -q
          apt-get install -y -q gcc-aarch64-linux-gnu libc6-dev-arm64-cross buildah qemu-user
          curl --fail --silent --location --output /usr/local/bin/micromamba \
            https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0/micromamba-linux-64
          chmod +x /usr/local/bin/micromamba
      - name: Build
        run: |
          [[ $(cargo pkgid) == *[@#]"${GITHUB_REF_NAME#v}" ]] || { echo "The tag is not the crate's version." >&2 && exit 1; }
          IMAGE_REPOSITORY=$REGISTRY/${GITHUB_REPOSITORY,,} scripts/release release
      - name: Try each program once
        run: |
          target/x86_64-unknown-linux-gnu/release/seaworthy check examples/statusreconciler.yaml >amd64 || true
          qemu-aarch64 -L /usr/aarch64-linux-gnu target/aarch64-unknown-linux-gnu/release/seaworthy \
            check examples/statusreconciler.yaml >arm64 || true
          grep unmounted-path amd64
          cmp amd64 arm64
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: linux
          path: release

  macos:
    runs-on: macos-15
    strategy:
      matrix:
        include:
          - {target: aarch64-apple-darwin, architecture: arm64}
          - {target: x86_64-apple-darwin, architecture: amd64}
    env:
      TARGET: ${{ matrix.target }}
      ARCHITECTURE: ${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Build, and try it once
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
          cargo build --release --locked --bin seaworthy --target "$TARGET"
          cd "target/$TARGET/release"
          ./seaworthy check "$GITHUB_WORKSPACE/examples/rules/script-error/fails.yaml" >report || true
          grep script-error report
          ln -sf seaworthy kubectl-seaworthy
          tar -czf "$RUNNER_TEMP/seaworthy-${GITHUB_REF_NAME#v}-darwin-$ARCHITECTURE.tar.gz" seaworthy kubectl-seaworthy
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: darwin-${{ matrix.architecture }}
          path: ${{ runner.temp }}/seaworthy-*.tar.gz

  publish:
    needs: [test, linux, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      # Signing needs no key: the certificate names this workflow.
      id-token: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          merge-multiple: true
      - uses: sigstore/cosign-installer@dc72c7d5c4d10cd6bcb8cf6e3fd625a9e5e537da # v3.7.0
      - name: Push and sign the image and the chart
        run: |
          version=${GITHUB_REF_NAME#v} image=$REGISTRY/${GITHUB_REPOSITORY,,}
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          skopeo copy --all --preserve-digests --digestfile digest "oci-archive:seaworthy-$version-image.tar" "docker://$image:$version"
          cosign sign --yes "$image@$(<digest)"
          helm push "seaworthy-$version.tgz" "oci://$image/chart" 2>&1 | tee pushed
          cosign sign --yes "$image/chart/seaworthy@$(grep -o 'sha256:[0-9a-f]*' pushed)"
      - name: Sign the sums, and publish the release
        run: |
          sha256sum seaworthy-* >SHA256SUMS
          cosign sign-blob --yes --bundle SHA256SUMS.bundle SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes "See [the changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)." seaworthy-* SHA256SUMS*
