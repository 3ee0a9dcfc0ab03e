version: 2
project_name: fermata

builds:
  - main: ./cmd/fermata
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # The Go toolchain stamps the version: the tag, or a pseudo-version in a snapshot.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CONTRIBUTING.md
      - docs/*.md
      - docs/*.png
      - docs/*.svg
      - docs/fermata.service
      - deploy/cluster/nats.conf
      - examples/*.yaml
      - examples/*.csv

checksum:
  name_template: checksums.txt
