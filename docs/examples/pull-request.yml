# Sets a goal from a form and opens a pull request for it. On the schedule, it sees every
# such goal through CI and review. A run with nothing to answer calls no model.
name: Goals, as pull requests

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
    inputs:
      name:
        description: The new goal's name
      objective:
        description: What you want done

permissions:
  contents: read

concurrency: goal-pull-requests

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      # The secret GOAL_TOKEN may write contents and pull requests. What the job's own token pushes starts no CI.
      - uses: actions/checkout@v4
        with:
          path: project
          token: ${{ secrets.GOAL_TOKEN }}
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
          GH_TOKEN: ${{ secrets.GOAL_TOKEN }}
        with:
          working-directory: project
          name: ${{ inputs.name }}
          objective: ${{ inputs.objective }}
          pr: true
