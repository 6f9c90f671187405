# Sets a goal from a form, and works on it on the branch that the form names.
name: Goal, by hand

on:
  workflow_dispatch:
    inputs:
      objective:
        description: What you want done
        required: true
      check:
        description: The command that proves it done
      turns:
        description: The most turns to take
        type: number
        default: 10

permissions:
  contents: write

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          path: project
      # The variable GOAL_REPOSITORY is OWNER/NAME of your copy of goal's source.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.GOAL_REPOSITORY }}
          path: goal
          persist-credentials: false
      # Install here also what your checks need.
      - run: npm install -g @anthropic-ai/claude-code
      - uses: ./goal/.github/actions/goal
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          working-directory: project
          name: run-${{ github.run_number }}
          objective: ${{ inputs.objective }}
          check: ${{ inputs.check }}
          turns: ${{ inputs.turns }}
          # Someone is waiting for this one, so only a finished goal is a success.
          succeed-on: finished
