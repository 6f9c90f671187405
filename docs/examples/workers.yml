# Four workers share the committed goals. Leases on the remote keep any two off the same one.
name: Goals, four at a time

on:
  workflow_dispatch:

permissions:
  contents: write

jobs:
  work:
    strategy:
      fail-fast: false
      matrix:
        worker: [1, 2, 3, 4]
    env:
      GOAL_SESSION: run-${{ github.run_number }}-worker-${{ matrix.worker }}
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
          turns: 20
