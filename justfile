# List the tasks
default:
    @just --list --unsorted

# Run the tests; those of an agent that is not on PATH are skipped
test *flags:
    go test {{ flags }} ./...

# Run the tests, and fail where an agent or a new git is missing
test-agents:
    GOAL_TEST_AGENTS=required go test -count=1 -timeout 30m ./...

# Install from an archive in dist/ and from a clone of HEAD, and run both on Claude Code
test-install:
    go test -count=1 -timeout 20m ./cmd/goal -run TestInstalled -archive "$PWD"/dist/goal_*_"$(go env GOOS)_$(go env GOARCH)".tar.gz

# Run the tests under the race detector
race:
    go test -race -timeout 30m ./...

# Vet the code, tests included, for every system
vet:
    for system in linux darwin windows; do CGO_ENABLED=0 GOOS=$system go vet ./... || exit; done

# Lint the code and the workflows
lint: lint-workflows
    golangci-lint run ./...

# Lint the example workflows, laid out as in a job so that they are held to the action's inputs
lint-workflows:
    #!/usr/bin/env bash
    set -euo pipefail
    job=$(mktemp -d)
    trap 'rm -rf "$job"' EXIT
    mkdir -p "$job/.github/workflows" "$job/goal"
    cp -R .github "$job/goal"
    cp docs/examples/*.yml "$job/.github/workflows"
    cd "$job"
    rm .github/workflows/gitlab-ci.yml
    git init --quiet
    actionlint

# Run every fuzz test for a while
fuzz time="30s":
    #!/usr/bin/env bash
    set -euo pipefail
    git grep -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do
        go test "./$(dirname "$file")" -run '^$' -fuzz "^$name\$" -fuzztime {{ time }}
    done

# Kill runs at random moments, and check that nothing is lost
crash:
    go test ./cmd/goal -run TestCrash -crashes 200

# Measure what goal itself costs
bench *flags:
    go run ./cmd/bench {{ flags }}

# Regenerate the engine protocol's code, and the docs
generate: && docs
    go generate ./...

# Regenerate the command reference, the man page and the JSON Schemas
docs:
    go test ./cmd/cli -run TestManuals -update
    go test ./core/config -update

# Build every release archive into dist/, with no tag
snapshot:
    goreleaser check
    goreleaser release --snapshot --clean --parallelism 1 --timeout 45m

# Build the archives of the tag that is checked out into dist/
release:
    goreleaser release --clean --parallelism 1 --timeout 45m

# Do all that CI does, installing its tools into .tools/
ci:
    bash .ci/run
