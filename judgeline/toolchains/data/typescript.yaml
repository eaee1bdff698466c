toolchains:
  typescript:
    extends: node
    family: typescript
    driver: typescript
    label: TypeScript 5.9 (Node.js 24)
    extensions: [.ts]
    source_name: main.ts
    environment: typescript
    opt_in: true
    entry: {kind: file, names: [main.ts, index.ts], marker: "stdin|readFileSync\\(0"}
    values: {source_maps: [--enable-source-maps]}
    # Types are checked only on request. Node's own declarations are not on conda-forge, and without
    # them some right programs are refused.
    build:
      command: [/toolchain/bin/node, /tmp/build.cjs, "{entry}", "{sources}"]
      files:
        build.cjs: |
          const fs = require("fs"), path = require("path"), vm = require("vm");
          const ts = require("/toolchain/lib/node_modules/typescript");
          const names = process.argv.slice(2).filter(word => word !== "--noEmitOnError");
          const [entry, ...sources] = names.map(name => path.normalize(name));
          const host = {getCurrentDirectory: process.cwd, getCanonicalFileName: name => name, getNewLine: () => "\n"};

          function refuse(message) {
            console.error(message.trimEnd());
            process.exit(1);
          }

          function translate(fileName, module) {
            // Under the newer rule for fields, one that uses a constructor's parameter would get undefined.
            const compilerOptions = {module, target: "es2024", esModuleInterop: true, inlineSourceMap: true,
                                     useDefineForClassFields: false};
            const made = ts.transpileModule(fs.readFileSync(fileName, "utf8"),
                                            {fileName, compilerOptions, reportDiagnostics: true});
            if (made.diagnostics.length) refuse(ts.formatDiagnostics(made.diagnostics, host));
            return made.outputText;
          }

          // Node finds what TypeScript's parser lets pass, such as a name that is declared twice.
          function checked(name) {
            const script = translate(name, "commonjs");
            try {
              vm.compileFunction(script);
              return script;
            } catch {}
            // Only an ES module may await at its top level.
            const input = translate(name, "es2022");
            const check = require("child_process").spawnSync(
              process.execPath, ["--input-type=module", "--check"], {input, encoding: "utf8"});
            if (check.status === 0) return input;
            const [, line, message] = /:(\d+)\n[^]*^(\w*Error: .*)/m.exec(check.stderr) ?? refuse(check.stderr);
            const map = JSON.parse(Buffer.from(input.slice(input.lastIndexOf(",") + 1), "base64"));
            const place = new (require("module").SourceMap)(map).findEntry(line - 1, input.length);
            refuse(`${name}(${place.originalLine + 1}): ${message}`);
          }

          // Each source is a module, so its own declaration of one of Node's names hides ours.
          function checkTypes() {
            fs.writeFileSync("/tmp/node.d.ts", `declare module "*"; type Buffer = any;
              declare var require, module, exports, process, Buffer, global, setImmediate, __dirname, __filename;
              declare namespace NodeJS { type Timeout = any; type ReadStream = any; type ErrnoException = any }`);
            const {options} = ts.convertCompilerOptionsFromJson(
              {target: "es2024", module: "preserve", moduleDetection: "force", useDefineForClassFields: false,
               lib: ["es2024", "webworker"], types: [], skipLibCheck: true, noEmit: true}, ".");
            const errors = ts.getPreEmitDiagnostics(ts.createProgram([entry, "/tmp/node.d.ts"], options));
            if (errors.length) refuse(ts.formatDiagnostics(errors, host));
          }

          if (process.argv.includes("--noEmitOnError")) checkTypes();
          fs.cpSync(".", "/tmp/out", {recursive: true, filter: name => !sources.includes(path.normalize(name))});
          for (const name of sources.filter(name => !name.endsWith(".d.ts"))) {
            const script = checked(name);
            fs.writeFileSync(`/tmp/out/${name.slice(0, -3)}.js`, script);
            // Node adds ".js" to the name that it is told to start.
            if (name === entry) fs.writeFileSync(`/tmp/out/${name}.js`, script);
          }
    smoke: |
      import * as fs from "fs";
      const [a, b]: number[] = fs.readFileSync(0, "utf8").split(" ").map(Number);
      console.log(a + b);
