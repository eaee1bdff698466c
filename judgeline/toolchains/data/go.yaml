environments:
  go:
    packages: [go-nocgo=1.25.10, bash=5.2, coreutils=9.5]
    # Go ships its library as source. Without this, every build would compile fmt again.
    prepare: |
      GOCACHE="$PWD/go-cache" CGO_ENABLED=0 GOTOOLCHAIN=local bin/go build -trimpath \
        bufio bytes cmp container/... fmt io/ioutil log maps math/... os regexp slices sort strconv strings time
      chmod -R a+rX go-cache

toolchains:
  go:
    family: go
    label: Go 1.25
    extensions: [.go]
    source_name: main.go
    environment: go
    sizes: {heap: {share: 0.85, minus_mib: 4}}
    build:
      command: [/toolchain/bin/bash, -e, /tmp/build.sh]
      files:
        build.sh: |
          cp -Rs --no-preserve=mode /toolchain/go-cache /tmp/cache
          rm -f /tmp/cache/trim.txt
          # Go refuses a name that could be taken for an option.
          for file in [-@+~]*.go; do [ ! -f "./$file" ] || mv -n "./$file" "go$file"; done
          [ -f go.mod ] || printf 'module program\ngo 1.25\n' > go.mod
          go build -buildmode=exe -buildvcs=false -trimpath -ldflags='-s -w' -o /tmp/out/program .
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
