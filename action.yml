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
  sarif:
    description: Write the findings to this SARIF file, in place of annotations
    default: ""
runs:
  using: composite
  steps:
    - name: Build seaworthy, unless it is on PATH
      shell: bash
      run: |
        command -v seaworthy >/dev/null && exit
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/seaworthy" --bin seaworthy
        echo "$RUNNER_TEMP/seaworthy/bin" >>"$GITHUB_PATH"
    - name: Check
      shell: bash
      # Inputs come as variables, so that none is ever run as a command.
      env:
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
      run: |
        read -r -d '' -a words <<<"$ARGS $PATHS" || true
        if [[ $SARIF ]]; then
          seaworthy check --output sarif "${words[@]}" >"$SARIF"
        else
          seaworthy check --output github "${words[@]}"
        fi
