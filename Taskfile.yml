version: "3"

tasks:
  default:
    cmds: [task --list]
    silent: true

  generate:
    desc: Turn the .templ files into Go
    cmds:
      - templ generate -path ui

  lint:
    desc: Lint and vet both modules
    cmds:
      - for: [., cmd/peerbench]
        cmd: cd {{.ITEM}} && go vet ./... && golangci-lint run ./...

  test:
    desc: Run the tests
    cmds:
      - go test ./... {{.CLI_ARGS}}

  race:
    desc: Run the tests of the engine, the log and MCP under the race detector
    cmds:
      - .ci/race {{.CLI_ARGS}}

  soak:
    desc: Run the long tests that "task test" skips, or the one named after --
    cmds:
      - .ci/soak {{.CLI_ARGS}}

  bench:
    desc: Run the Go benchmarks, then measure the approval cycle
    cmds:
      - task: bench:go
      - task: bench:cycle

  bench:go:
    desc: Run the Go benchmarks
    cmds:
      - go test -run '^$' -bench . -benchmem -p 1 ./...

  bench:cycle:
    desc: Measure the approval cycle on Fermata or a peer; see cmd/peerbench
    deps: [build]
    cmds:
      - go -C cmd/peerbench build -o ../../bin/ .
      - PATH="$PWD/bin:$PATH" cmd/peerbench/run.sh {{.CLI_ARGS | default "fermata -clients 64"}}

  torture:
    desc: Kill the server 1,000 times under load, and check that nothing was lost
    cmds:
      - .ci/soak TestTortureAtLength {{.CLI_ARGS}}

  cluster:
    desc: Run three NATS servers and three nodes on loopback, with their data in .cluster
    deps: [build]
    cmds:
      - PATH="$PWD/bin:$PATH" deploy/cluster/local.sh .cluster {{.CLI_ARGS | default "--rules examples --mcp"}}

  cluster:faults:
    desc: Kill and cut off nodes and NATS servers under load, and check that nothing was lost
    cmds:
      - .ci/soak TestClusterFaults -rounds 5 {{.CLI_ARGS}}

  build:
    desc: Build bin/fermata
    env: {CGO_ENABLED: "0"}
    cmds:
      - go build -trimpath -o bin/fermata ./cmd/fermata
