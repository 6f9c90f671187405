name: goal
description: Works on the goals of a checked-out repository, and pushes every checkpoint.

inputs:
  working-directory:
    description: The checkout to work in.
    default: .
  name:
    description: Work on this goal only. With an objective, the new goal's name.
    default: ""
  objective:
    description: Set a goal with this objective first. It needs a name.
    default: ""
  check:
    description: The command that proves the new goal done.
    default: ""
  pr:
    description: Deliver the new goal as a pull request, and take up those that others have pushed. It needs GH_TOKEN or GITEA_TOKEN in the step's env.
    default: "false"
  turns:
    description: The most turns to take in this job.
    default: "10"
  push:
    description: Push checkpoints and take leases. With false, the work stays in this job's clone.
    default: "true"
  succeed-on:
    description: The values of the status output with which the step succeeds.
    default: finished limited held

outputs:
  status:
    description: One of finished, limited, needs-person, held, invalid, failed, interrupted and terminated.
    value: ${{ steps.run.outputs.status }}
  turns:
    description: How many turns this job took.
    value: ${{ steps.run.outputs.turns }}
  branch:
    description: The branch that has the checkpoints.
    value: ${{ steps.run.outputs.branch }}

# Inputs reach the shell through the environment only, so that they stay text.
runs:
  using: composite
  steps:
    - name: Build goal from this action's own checkout
      shell: bash
      env:
        # The runner's Go fetches the version that goal needs, and the job keeps its own.
        GOTOOLCHAIN: auto
        GOWORK: "off"
        CGO_ENABLED: "0"
      run: |
        go build -C "$GITHUB_ACTION_PATH/../../.." -o "$RUNNER_TEMP/goal-bin/" ./cmd/goal
        echo "$RUNNER_TEMP/goal-bin" >> "$GITHUB_PATH"

    - name: Set the goal
      if: inputs.objective != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        NAME: ${{ inputs.name }}
        OBJECTIVE: ${{ inputs.objective }}
        CHECK: ${{ inputs.check }}
        PR: ${{ inputs.pr }}
      run: |
        goal set --no-run --name "$NAME" --pr="$PR" ${CHECK:+--check "$CHECK"} -- "$OBJECTIVE"

    - name: Run
      id: run
      # The next step decides. With exec, the signal of a cancelled job reaches goal.
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        NAME: ${{ inputs.name }}
        TURNS: ${{ inputs.turns }}
        PUSH: ${{ inputs.push }}
        PR: ${{ inputs.pr }}
      run: |
        exec goal run --turns "$TURNS" --push="$PUSH" --pr="$PR" -- ${NAME:+"$NAME"}

    - name: Judge the outcome
      shell: bash
      env:
        STATUS: ${{ steps.run.outputs.status }}
        GOOD: ${{ inputs.succeed-on }}
      run: |
        if [[ " $GOOD " != *" ${STATUS:-failed} "* ]]; then
          echo "::error::The run ended as ${STATUS:-failed}. The step before this one says why."
          exit 1
        fi
