# Each night, takes up to ten turns on the committed goals, and fires the loops that are due.
name: Goals, nightly

on:
  schedule:
    - cron: "17 2 * * *"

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
          turns: 10
