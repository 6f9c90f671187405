version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      # Imports run cmd → core → plugins ← engines.
      rules:
        core:
          files: ["**/core/**"]
          deny:
            - { pkg: goal/cmd, desc: core does not parse or print }
            - { pkg: goal/engines, desc: core reaches engines only through plugins }
        plugins:
          files: ["**/plugins/**"]
          deny:
            - { pkg: goal/cmd, desc: the contract stands alone }
            - { pkg: goal/core, desc: the contract stands alone }
            - { pkg: goal/engines, desc: the contract stands alone }
        engines:
          files: ["**/engines/**"]
          deny:
            - { pkg: goal/cmd, desc: an engine knows only the contract }
            - { pkg: goal/core, desc: an engine knows only the contract }
        cmd:
          files: ["**/cmd/**", "!**/cmd/cli/engines.go", "!**/cmd/bench/**", "!$test"]
          deny:
            - { pkg: goal/engines, desc: only cmd/cli/engines.go links engines in }
        git:
          files: ["$all", "!**/core/git/**"]
          deny:
            - { pkg: github.com/go-git, desc: core/git owns git }
        front-ends:
          files: ["**/cmd/**", "!$test"]
          deny:
            - { pkg: goal/core/agent, desc: front ends go through core/app }
            - { pkg: goal/core/check$, desc: front ends go through core/app }
            - { pkg: goal/core/integrate, desc: front ends go through core/app }
            - { pkg: goal/core/runner, desc: front ends go through core/app }
            - { pkg: goal/core/turn, desc: front ends go through core/app }
            - { pkg: goal/core/work$, desc: front ends go through core/app }
        # A package of core imports only those of the layers before its own.
        layer-1:
          files: ["**/core/tasks/*", "**/core/text/*", "**/core/secret/*", "**/core/proc/*", "**/core/config/*", "**/core/git/*", "**/core/pacing/*", "!$test"]
          deny: [{ pkg: goal/core/rules$ }, { pkg: goal/core/forge$ }, { pkg: goal/core/event$ }, { pkg: goal/core/checkpoint$ }, { pkg: goal/core/agent$ }, { pkg: goal/core/notify$ }, { pkg: goal/core/check$ }, { pkg: goal/core/workspace$ }, { pkg: goal/core/prompt$ }, { pkg: goal/core/turn$ }, { pkg: goal/core/integrate$ }, { pkg: goal/core/work$ }, { pkg: goal/core/history$ }, { pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-2:
          files: ["**/core/rules/*", "**/core/forge/*", "!$test"]
          deny: [{ pkg: goal/core/event$ }, { pkg: goal/core/checkpoint$ }, { pkg: goal/core/agent$ }, { pkg: goal/core/notify$ }, { pkg: goal/core/check$ }, { pkg: goal/core/workspace$ }, { pkg: goal/core/prompt$ }, { pkg: goal/core/turn$ }, { pkg: goal/core/integrate$ }, { pkg: goal/core/work$ }, { pkg: goal/core/history$ }, { pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-3:
          files: ["**/core/event/*", "**/core/checkpoint/*", "**/core/agent/*", "**/core/notify/*", "!$test"]
          deny: [{ pkg: goal/core/check$ }, { pkg: goal/core/workspace$ }, { pkg: goal/core/prompt$ }, { pkg: goal/core/turn$ }, { pkg: goal/core/integrate$ }, { pkg: goal/core/work$ }, { pkg: goal/core/history$ }, { pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-4:
          files: ["**/core/check/*", "**/core/workspace/*", "!$test"]
          deny: [{ pkg: goal/core/prompt$ }, { pkg: goal/core/turn$ }, { pkg: goal/core/integrate$ }, { pkg: goal/core/work$ }, { pkg: goal/core/history$ }, { pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-5:
          files: ["**/core/prompt/*", "**/core/turn/*", "!$test"]
          deny: [{ pkg: goal/core/integrate$ }, { pkg: goal/core/work$ }, { pkg: goal/core/history$ }, { pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-6:
          files: ["**/core/integrate/*", "!$test"]
          deny: [{ pkg: goal/core/work$ }, { pkg: goal/core/history$ }, { pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-7:
          files: ["**/core/work/*", "**/core/history/*", "!$test"]
          deny: [{ pkg: goal/core/runner$ }, { pkg: goal/core/app$ }]
        layer-8:
          files: ["**/core/runner/*", "!$test"]
          deny: [{ pkg: goal/core/app$ }]
        pure:
          files: ["**/core/rules/**", "**/core/pacing/**", "!$test"]
          deny:
            - { pkg: os, desc: rules and pacing are pure functions }
            - { pkg: goal/core/git, desc: rules and pacing are pure functions }
            - { pkg: goal/core/proc, desc: rules and pacing are pure functions }
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [goal]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
