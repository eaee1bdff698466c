environments:
  node:
    packages: [nodejs=24.16.0]
    values: &snapshot {quick_start: [--snapshot-blob=/toolchain/start.blob]}
    # Node's own builds start from a snapshot, but conda-forge's has none and takes twice as long.
    # Cached code would save no time, and would count against the memory limit.
    files: &for_snapshot
      training/snapshot.json: '{"builder": "training/streams.cjs", "withoutCodeCache": true}'
      training/streams.cjs: |
        require("net");
        // Node takes this class for a debugger's addition, and removes it before it writes a snapshot.
        const {Console} = console;
        require("v8").startupSnapshot.addSerializeCallback(() => { console.Console = Console; });
    prepare: &make_snapshot |
      bin/node --snapshot-blob=training/new.blob --build-snapshot-config=training/snapshot.json
      mv -f training/new.blob start.blob
  typescript:
    packages: [typescript=5.9.3, nodejs=24.16.0]
    values: *snapshot
    files: *for_snapshot
    prepare: *make_snapshot

templates:
  node:
    sizes:
      heap: {share: 0.88, minus_mib: 16, min_mib: 12}
      young: {share: 0.025, max_mib: 16}
      stack: {minus_mib: 2, max_mib: 1024}
    values: {source_maps: [], quick_start: []}
    run:
      command: [/toolchain/bin/node, "--max-old-space-size={heap_mib}", "--max-semi-space-size={young_mib}",
                "--stack-size={stack_kib}", --v8-pool-size=1, --require=/program/.judgeline.cjs,
                "{quick_start}", "{source_maps}", "/program/{entry}"]
      files:
        # Node writes to a file at once. On a pipe it queues what does not fit, loses that at
        # `process.exit`, and makes `fs.writeSync` write a part or fail.
        .judgeline.cjs: |
          for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking?.(true);
    out_of_memory: "JavaScript heap out of memory|Fatal (JavaScript|process) out of memory|Array buffer allocation failed"

toolchains:
  javascript:
    extends: node
    family: javascript
    driver: javascript
    label: JavaScript (Node.js 24)
    extensions: [.js, .mjs, .cjs]
    source_name: main.js
    environment: node
    keeps_sources: true
    entry: {kind: file, names: [main.js, index.js, main.mjs, index.mjs], marker: "stdin|readFileSync\\(0"}
    build:
      command: [/bin/sh, -e, /tmp/check.sh, "{entry}"]
      files:
        # Left to itself, Node stops checking a .js file as soon as it looks like an ES module.
        check.sh: |
          if node --no-experimental-detect-module --no-experimental-require-module --check "$1" 2>/dev/null
          then exit; fi
          node --check "$1"
          node --input-type=module --check < "$1"
    smoke: |
      const [a, b] = require("fs").readFileSync(0, "utf8").split(" ").map(Number);
      console.log(a + b);
