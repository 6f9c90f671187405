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
        pure:
          files: ["**/core/lifecycle/**", "**/core/pacing/**", "!$test"]
          deny:
            - { pkg: os, desc: lifecycle and pacing are pure functions }
            - { pkg: goal/core/git, desc: lifecycle and pacing are pure functions }
            - { pkg: goal/core/state, desc: lifecycle and pacing are pure functions }
            - { pkg: goal/core/workspace, desc: lifecycle and pacing are pure functions }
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
