name: seaworthy
description: Refuses Kubernetes workloads that could never run, in manifests, charts and overlays
branding: {icon: anchor, color: blue}
inputs:
  paths:
    description: Files, directories, charts or overlays, separated by spaces or line breaks
    default: .
  args:
    description: Further flags for seaworthy check, separated by spaces
    default: ""
  fetch:
    description: With true, download remote charts and bases. A pull request can then make the job call any URL
    default: "false"
  sarif:
    description: Write the findings to this SARIF file, in place of annotations
    default: ""
runs:
  using: composite
  steps:
    - name: Install seaworthy, unless it is on PATH
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
      run: |
        command -v seaworthy >/dev/null && exit
        "$GITHUB_ACTION_PATH/scripts/install" "$RELEASES" "$RUNNER_TEMP/seaworthy"
        echo "$RUNNER_TEMP/seaworthy/bin" >>"$GITHUB_PATH"
    - name: Check
      shell: bash
      # Inputs come as variables, so that none is ever run as a command.
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        FETCH: ${{ inputs.fetch }}
        SARIF: ${{ inputs.sarif }}
      run: |
        read -r -d '' -a words <<<"$ARGS $PATHS" || true
        [[ $FETCH != true ]] || words=(--fetch "${words[@]}")
        [[ ! $GITHUB_STEP_SUMMARY ]] || words=(--summary "$GITHUB_STEP_SUMMARY" "${words[@]}")
        if [[ $SARIF ]]; then
          seaworthy check --output sarif "${words[@]}" >"$SARIF"
        else
          seaworthy check --output github "${words[@]}"
        fi
