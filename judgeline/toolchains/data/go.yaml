environments:
  go:
    packages: [go-nocgo=1.25.10]

toolchains:
  go:
    family: go
    label: Go 1.25
    extensions: [.go]
    source_name: main.go
    environment: go
    sizes: {heap: {share: 0.85, minus_mib: 4}}
    build:
      command: [/toolchain/bin/go, build, -trimpath, "-ldflags=-s -w", -o, /tmp/out/program, "{sources}"]
      variables: {GOCACHE: /tmp/cache, GOMAXPROCS: "2", CGO_ENABLED: "0", GOTOOLCHAIN: local, GOPROXY: "off"}
    run:
      command: [/program/program]
      variables: {GOMEMLIMIT: "{heap_mib}MiB"}
      processes: 256
    out_of_memory: "(?m)^(fatal error|runtime): .*(out of memory|cannot allocate memory)"
    smoke: |
      package main
      import "fmt"
      func main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(a + b) }
