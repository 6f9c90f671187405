version: 2
project_name: goal

before:
  hooks:
    - mkdir -p .tools/completions
    - sh -c "go run ./cmd/goal completion bash > .tools/completions/goal.bash"
    - sh -c "go run ./cmd/goal completion zsh > .tools/completions/_goal"
    - sh -c "go run ./cmd/goal completion fish > .tools/completions/goal.fish"
    - sh -c "go run ./cmd/goal completion pwsh > .tools/completions/goal.ps1"

builds:
  - main: ./cmd/goal
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X goal/cmd/cli.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - docs/*.md
      - docs/examples/*
      - docs/schema/*
      - .claude-plugin/*
      - cmd/mcp/plugin
      - { src: docs/goal.1, dst: man, strip_parent: true }
      - { src: .tools/completions/*, dst: completions, strip_parent: true }

checksum:
  name_template: checksums.txt

# The archives are written to dist/ and published nowhere.
release:
  disable: true
