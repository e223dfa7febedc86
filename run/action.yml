name: Treadle run
description: Works through a loop's tasks, and opens a verified pull request for each. Each job goes on from the last.
inputs:
  loop:
    description: The loop's name, if the repository has more than one.
    default: ""
  token:
    description: A personal or an app's token, so that your CI runs on the pull requests. By default the job's own.
    default: ""
  time:
    description: How long the run may take. Keep it below the job's `timeout-minutes`, so that no call is lost.
    default: 5h30m
runs:
  using: composite
  steps:
    - name: Refuse a pull request's code
      if: ${{ startsWith(github.event_name, 'pull_request') }}
      shell: bash
      run: |
        echo "::error::This would run a pull request's loop file with your secrets. Use schedule, issues and issue_comment."
        exit 1
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0
        clean: false
        persist-credentials: false # or the agent could read the token
    - name: Install the sandbox
      if: ${{ runner.os == 'Linux' && runner.environment == 'github-hosted' }}
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install --yes -qq bubblewrap
        sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
    - name: Install Treadle
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/treadle-run"
        "$RUNNER_TEMP/treadle-run/bin/python" -m pip install --quiet "$(dirname "$GITHUB_ACTION_PATH")[acp]"
    - name: Run
      shell: bash
      env:
        GIVEN_LOOP: ${{ inputs.loop }}
        GIVEN_TIME: ${{ inputs.time }}
        GH_TOKEN: ${{ inputs.token }}
        GITEA_TOKEN: ${{ inputs.token }}
        GITHUB_TOKEN: ${{ github.token }}
      run: exec "$RUNNER_TEMP/treadle-run/bin/python" -P "$GITHUB_ACTION_PATH/job.py" "$GIVEN_LOOP" "$GIVEN_TIME"
