name: Treadle prove
description: Shows whether a test fails without a pull request and passes with it. It needs no secret.
inputs:
  base:
    description: The branch or commit to compare with. By default, the one that the pull request is for.
    default: ""
  check:
    description: The command that runs the tests. By default, that of the base's loop file, or the one that is found.
    default: ""
runs:
  using: composite
  steps:
    - name: Install Treadle
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/treadle-prove"
        "$RUNNER_TEMP/treadle-prove/bin/python" -m pip install --quiet --no-compile "$GITHUB_ACTION_PATH"
    - name: Fetch the base
      shell: bash
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          git fetch --quiet --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "$(git rev-parse HEAD)"
        fi
    - name: Prove
      shell: bash
      env:
        GIVEN_BASE: ${{ inputs.base || github.event.merge_group.base_sha }}
        GIVEN_CHECK: ${{ inputs.check }}
      run: |
        base=${GIVEN_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}}
        "$RUNNER_TEMP/treadle-prove/bin/treadle" prove --base="$base" --check="$GIVEN_CHECK"
