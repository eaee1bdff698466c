environments:
  node:
    packages: [nodejs=24.16.0]

toolchains:
  javascript:
    family: javascript
    label: JavaScript (Node.js 24)
    extensions: [.js]
    source_name: main.js
    environment: node
    keeps_sources: true
    entry: {kind: file, names: [main.js, index.js], marker: "stdin|readFileSync\\(0"}
    sizes:
      heap: {share: 0.88, minus_mib: 16, min_mib: 12}
      young: {share: 0.025, max_mib: 16}
      stack: {minus_mib: 2, max_mib: 1024}
    build:
      command: [/toolchain/bin/node, --check, "{entry}"]
    run:
      command: [/toolchain/bin/node, "--max-old-space-size={heap_mib}", "--max-semi-space-size={young_mib}",
                "--stack-size={stack_kib}", --v8-pool-size=1, "/program/{entry}"]
    out_of_memory: "JavaScript heap out of memory|Fatal (JavaScript|process) out of memory|Array buffer allocation failed"
    smoke: |
      const [a, b] = require("fs").readFileSync(0, "utf8").split(" ").map(Number);
      console.log(a + b);
