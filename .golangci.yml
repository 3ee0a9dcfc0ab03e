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
    # The import order, from the top. docs/architecture.md has it as a table.
    depguard:
      rules:
        server:
          files: ["**/internal/server/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "the server knows nothing of the commands"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "the server knows nothing of the commands"}
        surfaces:
          files: ["**/mcp/**", "**/ui/**", "**/workflow/api/**", "**/internal/surface/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "a surface is given services by the server"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "a surface is given services by the server"}
            - {pkg: github.com/fermata/fermata/internal/server, desc: "a surface is given services by the server"}
        embedding:
          files: ["**/workflow/*.go", "**/workflow/workflowtest/*.go", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "workflow only wraps the services"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "workflow only wraps the services"}
            - {pkg: github.com/fermata/fermata/internal/server, desc: "workflow only wraps the services"}
            - {pkg: github.com/fermata/fermata/mcp, desc: "workflow only wraps the services"}
            - {pkg: github.com/fermata/fermata/ui, desc: "workflow only wraps the services"}
            - {pkg: github.com/fermata/fermata/workflow/api, desc: "workflow only wraps the services"}
            - {pkg: github.com/fermata/fermata/internal/surface, desc: "workflow only wraps the services"}
        wiring:
          files: ["**/internal/services/*.go", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/internal/server, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/mcp, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/ui, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/workflow/api, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/internal/surface, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/workflow$, desc: "services puts the engine together, and knows no surface"}
            - {pkg: github.com/fermata/fermata/workflow/workflowtest$, desc: "services puts the engine together, and knows no surface"}
        upkeep:
          files: ["**/internal/upkeep/*.go", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/internal/server, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/mcp, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/ui, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/workflow/api, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/internal/surface, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/workflow$, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/workflow/workflowtest$, desc: "upkeep stands on the data folder and the services"}
            - {pkg: github.com/fermata/fermata/internal/services$, desc: "upkeep stands on the data folder and the services"}
        datadir:
          files: ["**/internal/datadir/*.go", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/server, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/mcp, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/ui, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/workflow/api, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/surface, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/workflow$, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/workflow/workflowtest$, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/services$, desc: "the data folder knows the views of the services, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/upkeep$, desc: "the data folder knows the views of the services, and nothing above them"}
        console:
          files: ["**/internal/console/*.go", "!**/ui/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/cmd, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/command, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/server, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/mcp, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/ui, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/workflow/api, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/surface, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/workflow$, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/workflow/workflowtest$, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/services$, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/upkeep$, desc: "the console reads the features, and nothing above them"}
            - {pkg: github.com/fermata/fermata/internal/datadir$, desc: "the console reads the features, and nothing above them"}
        features:
          files: ["**/internal/projects/*.go", "**/internal/review/*.go", "**/internal/triggers/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/fermata/fermata/internal/runs$
            - github.com/fermata/fermata/internal/catalog$
            - github.com/fermata/fermata/internal/files$
            - github.com/fermata/fermata/internal/identity$
            - github.com/fermata/fermata/internal/base
            - github.com/fermata/fermata/internal/core
            - github.com/fermata/fermata/workflow/effect$
            - github.com/fermata/fermata/workflow/access$
            - github.com/fermata/fermata/workflow/fault$
            - github.com/fermata/fermata/workflow/ruleset$
            - github.com/fermata/fermata/forms$
            - github.com/fermata/fermata/eventlog
          deny:
            - {pkg: github.com/fermata/fermata, desc: "a feature knows no other feature"}
        runs:
          files: ["**/internal/runs/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/fermata/fermata/internal/catalog$
            - github.com/fermata/fermata/internal/files$
            - github.com/fermata/fermata/internal/identity$
            - github.com/fermata/fermata/internal/base
            - github.com/fermata/fermata/internal/core
            - github.com/fermata/fermata/workflow/effect$
            - github.com/fermata/fermata/workflow/access$
            - github.com/fermata/fermata/workflow/fault$
            - github.com/fermata/fermata/workflow/ruleset$
            - github.com/fermata/fermata/forms$
            - github.com/fermata/fermata/internal/runs$
            - github.com/fermata/fermata/eventlog
          deny:
            - {pkg: github.com/fermata/fermata, desc: "runs know no feature"}
        services:
          files: ["**/internal/catalog/*.go", "**/internal/files/*.go", "**/internal/identity/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/fermata/fermata/internal/base
            - github.com/fermata/fermata/internal/core
            - github.com/fermata/fermata/workflow/effect$
            - github.com/fermata/fermata/workflow/access$
            - github.com/fermata/fermata/workflow/fault$
            - github.com/fermata/fermata/workflow/ruleset$
            - github.com/fermata/fermata/forms$
            - github.com/fermata/fermata/eventlog
          deny:
            - {pkg: github.com/fermata/fermata, desc: "these services do not know each other"}
        base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/fermata/fermata/internal/core
            - github.com/fermata/fermata/workflow/effect$
            - github.com/fermata/fermata/workflow/access$
            - github.com/fermata/fermata/workflow/fault$
            - github.com/fermata/fermata/workflow/ruleset$
            - github.com/fermata/fermata/forms$
            - github.com/fermata/fermata/internal/base
            - github.com/fermata/fermata/eventlog
          deny:
            - {pkg: github.com/fermata/fermata, desc: "the base knows no service"}
        language:
          files: ["**/internal/core/**", "**/workflow/effect/*.go", "**/workflow/access/*.go", "**/workflow/fault/*.go", "**/workflow/ruleset/*.go", "**/forms/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/fermata/fermata/internal/core
            - github.com/fermata/fermata/workflow/effect$
            - github.com/fermata/fermata/workflow/access$
            - github.com/fermata/fermata/workflow/fault$
            - github.com/fermata/fermata/workflow/ruleset$
            - github.com/fermata/fermata/forms$
          deny:
            - {pkg: github.com/fermata/fermata, desc: "the language and its core touch no store"}
        eventlog:
          files: ["**/eventlog/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata, desc: the log knows nothing of workflows}
        forms:
          files: ["**/forms/*.go", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/workflow, desc: forms stands below the language}
            - {pkg: html, desc: HTML belongs in ui}
        pure-core:
          files: ["**/internal/core/run/**", "!$test"]
          deny:
            - {pkg: os, desc: the core is pure}
            - {pkg: net, desc: the core is pure}
            - {pkg: crypto/rand, desc: the core is pure}
            - {pkg: math/rand, desc: the core is pure}
        no-log-in-surfaces:
          files: ["**/workflow/api/**", "**/mcp/**", "**/ui/**", "!$test"]
          deny:
            - {pkg: github.com/fermata/fermata/eventlog, desc: a surface reaches data only through a service}
formatters:
  enable: [gofmt, goimports]
