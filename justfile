# List the tasks
default:
    @just --list --unsorted

# Run the tests; those of an agent that is not on PATH are skipped
test *flags:
    go test {{ flags }} ./...

# Run the tests, and fail where an agent or a new git is missing
test-agents:
    GOAL_TEST_AGENTS=required go test -count=1 -timeout 30m ./...

# Run only the tests that drive Claude Code and Codex
test-engines:
    GOAL_TEST_AGENTS=required go test -count=1 ./engines/claude ./engines/codex
    GOAL_TEST_AGENTS=required go test -count=1 ./cmd/goal -run 'TestAgents/(claude|codex)|TestScripts/.*/(claude|codex)'

# Install the newest Claude Code and Codex that npm has into .tools/newest, and run their tests
test-newest: (install-engines ".tools/newest" "latest" "latest")
    go mod download
    PATH="$PWD/.tools/newest/node_modules/.bin:$PATH" just offline just test-engines

[private]
install-engines dir claude codex:
    mkdir -p '{{ dir }}'
    echo '{"private": true, "allowScripts": {"@anthropic-ai/claude-code": true}}' > '{{ dir }}/package.json'
    npm install --prefix '{{ dir }}' --ignore-scripts=false --no-audit --no-fund \
        '@anthropic-ai/claude-code@{{ claude }}' '@openai/codex@{{ codex }}'
    npm list --prefix '{{ dir }}'

# Leave a command only a loopback, so that no agent can reach a real model
[positional-arguments]
[private]
offline +command:
    #!/usr/bin/env bash
    if unshare --net ip link set lo up 2> /dev/null; then
        exec unshare --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
    fi
    echo 'No network namespace can be made here, so this runs with the network as it is.'
    exec "$@"

# Install from an archive in dist/ and from a clone of HEAD, and run both on Claude Code
test-install:
    go test -count=1 -timeout 20m ./cmd/goal -run TestInstalled -archive "$PWD"/dist/goal_*_"$(go env GOOS)_$(go env GOARCH)".tar.gz

# Run the Windows build of the tests that need no git; takes Debian's wine, wine64 and binutils-mingw-w64-x86-64
test-wine:
    #!/usr/bin/env bash
    set -euo pipefail
    scratch=$(mktemp -d)
    export WINEPREFIX=$scratch/prefix WINEDEBUG=-all
    trap 'wineserver --wait; rm -rf "$scratch"' EXIT
    wine wineboot --init
    # Wine 8 lacks the library that Go takes random numbers from, and the call that it deletes files with.
    printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > "$scratch/random.def"
    x86_64-w64-mingw32-ld --shared -e 0 "$scratch/random.def" -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
    echo 'package windows; func init() { TestDeleteatFallback = true }' > "$scratch/wine.go"
    printf '{"Replace": {"%s": "%s"}}' "$(go env GOROOT)/src/internal/syscall/windows/wine.go" "$scratch/wine.go" > "$scratch/overlay.json"
    GOOS=windows go test -exec wine -overlay "$scratch/overlay.json" -vet off -skip TestConformance \
        ./cmd/view ./core/{config,notify,proc,text} ./engines/{acp,internal/...}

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
    actionlint .github/workflows/*.yml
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

# Have eight clones run, be killed, pull and give commands at random
soak operations="5000":
    go test ./cmd/goal -run TestSoak -soak {{ operations }} -soak-clones 8 -timeout 0 -v

# Measure what goal itself costs, with the agents and the git in .tools/ if `just ci` has installed them
bench *flags:
    PATH="$PWD/.tools/extras:$PATH" go run ./cmd/bench {{ flags }}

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
