version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: cmd, internal/server, the surfaces, workflow, forms and eventlog.
    depguard:
      rules:
        eventlog:
          files: ["**/eventlog/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/workflow, desc: the log knows nothing of workflows}
            - {pkg: github.com/fermata/fermata/forms, desc: the log knows nothing of workflows}
        expr:
          files: ["**/internal/core/expr/**", "!$test"]
          list-mode: lax
          allow: [github.com/fermata/fermata/internal/core/suggest]
          deny:
            - {pkg: github.com/fermata/fermata, desc: expr is a leaf}
        forms:
          files: ["**/forms/**", "!$test"]
          list-mode: lax
          allow: [github.com/fermata/fermata/internal/core/expr, github.com/fermata/fermata/internal/core/suggest]
          deny:
            - {pkg: github.com/fermata/fermata, desc: forms imports only expr}
            - {pkg: html, desc: HTML belongs in ui}
        core:
          files: ["**/internal/core/run/**", "!$test"]
          deny:
            - {pkg: os, desc: the core is pure}
            - {pkg: net, desc: the core is pure}
            - {pkg: crypto/rand, desc: the core is pure}
            - {pkg: math/rand, desc: the core is pure}
            - {pkg: github.com/fermata/fermata/eventlog, desc: the core is pure}
        below-the-server:
          files: ["**/workflow/**", "**/forms/**", "**/eventlog/**", "**/mcp/**", "**/ui/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/internal/server, desc: the server wires these packages}
        engine:
          files: ["**/workflow/**", "**/forms/**", "**/eventlog/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/mcp, desc: surfaces call the engine}
            - {pkg: github.com/fermata/fermata/ui, desc: surfaces call the engine}
        surfaces:
          files: ["**/workflow/api/**", "**/mcp/**", "**/ui/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/eventlog, desc: a surface reaches data only through the engine}
            - {pkg: github.com/fermata/fermata/internal/core/run, desc: a surface reaches data only through the engine}
formatters:
  enable: [gofmt, goimports]
