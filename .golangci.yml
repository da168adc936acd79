version: "2"

run:
  tests: true
  allow-parallel-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/jobgate/jobgate]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The import arrows of docs/architecture.md. Tests may cross them.
      rules:
        tasks:
          files: ["${base-path}/tasks/**", "!$test"]
          list-mode: lax
          allow: [github.com/jobgate/jobgate/text, github.com/jobgate/jobgate/backoff, github.com/jobgate/jobgate/tasks]
          deny: &project
            - pkg: github.com/jobgate/jobgate
              desc: this import goes against the arrows in docs/architecture.md
        text:
          files: ["${base-path}/text/**", "${base-path}/backoff/**", "!$test"]
          list-mode: lax
          deny: *project
        settings:
          files: ["${base-path}/settings/**", "!$test"]
          list-mode: lax
          allow: [github.com/jobgate/jobgate/text, github.com/jobgate/jobgate/tasks, github.com/jobgate/jobgate/settings]
          deny: *project
        wsdl:
          files: ["${base-path}/wsdl/**", "!$test"]
          list-mode: lax
          allow: [github.com/jobgate/jobgate/text, github.com/jobgate/jobgate/wsdl]
          deny: *project
        gateway:
          files: ["${base-path}/gateway/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/jobgate/jobgate/text
            - github.com/jobgate/jobgate/backoff
            - github.com/jobgate/jobgate/tasks
            - github.com/jobgate/jobgate/settings
            - github.com/jobgate/jobgate/wsdl
            - github.com/jobgate/jobgate/gateway
          deny: *project
        workerd:
          files: ["${base-path}/workerd/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/jobgate/jobgate/text
            - github.com/jobgate/jobgate/backoff
            - github.com/jobgate/jobgate/tasks
            - github.com/jobgate/jobgate/settings
            - github.com/jobgate/jobgate/wsdl
            - github.com/jobgate/jobgate/workerd
          deny: *project
        compat:
          files: ["${base-path}/compat/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/jobgate/jobgate/text
            - github.com/jobgate/jobgate/backoff
            - github.com/jobgate/jobgate/tasks
            - github.com/jobgate/jobgate/settings
            - github.com/jobgate/jobgate/wsdl
            - github.com/jobgate/jobgate/compat
          deny: *project
        binary:
          files: ["!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/hooklift/gowsdl$
              desc: its init exits when the temp folder is read-only
