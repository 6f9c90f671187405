# Works on the committed goals in scheduled and manual pipelines. It needs these CI/CD variables:
#   GOAL_SOURCE        the git URL of your copy of goal's source
#   PUSH_TOKEN         a project access token with write_repository (protected, masked)
#   ANTHROPIC_API_KEY  (protected, masked)
goals:
  image: golang:1.26
  timeout: 2h
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  variables:
    # A reused checkout would keep the last job's holder and unpushed work.
    GIT_STRATEGY: clone
    GOAL_SESSION: job-$CI_JOB_ID
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends nodejs npm
    - npm install -g @anthropic-ai/claude-code
    - git clone --depth 1 "$GOAL_SOURCE" /tmp/goal-source
    - go install -C /tmp/goal-source ./cmd/goal
    - git remote set-url origin "https://goal:$PUSH_TOKEN@$CI_SERVER_HOST/$CI_PROJECT_PATH.git"
  script:
    - goal run --turns 10 --push
  # A limit, or a goal that another job holds, is no failure: the next pipeline carries on.
  allow_failure:
    exit_codes: [3, 5]
