# Works on the committed goals on a branch of its own, and opens a pull request once they
# are done. Until that branch is deleted, each run carries on there.
name: Goals, as a pull request

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: goal-work

jobs:
  work:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          path: project
          fetch-depth: 0
      # The variable GOAL_REPOSITORY is OWNER/NAME of your copy of goal's source.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.GOAL_REPOSITORY }}
          path: goal
          persist-credentials: false
      # Install here also what your checks need.
      - run: npm install -g @anthropic-ai/claude-code
      - run: git switch goal-work || git switch --create goal-work
        working-directory: project
      - uses: ./goal/.github/actions/goal
        id: goal
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          working-directory: project
      - name: Open the pull request
        if: steps.goal.outputs.status == 'finished' && steps.goal.outputs.turns != '0'
        working-directory: project
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: ${{ steps.goal.outputs.branch }}
        run: |
          if [ -z "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            goal report --markdown > "$RUNNER_TEMP/report.md"
            gh pr create --head "$BRANCH" --title "Finished goals" --body-file "$RUNNER_TEMP/report.md"
          fi
