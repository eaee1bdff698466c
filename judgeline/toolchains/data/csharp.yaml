environments:
  mono:
    packages: [mono=6.12.0.199]
  dotnet:
    packages: [dotnet-sdk=10.0.100]
    prepare: |
      for library in lib/dotnet/packs/Microsoft.NETCore.App.Ref/*/ref/net10.0/*.dll
      do echo "-reference:/toolchain/$library"
      done > references.rsp

defaults: {.cs: csharp-net10}

templates:
  csharp:
    family: csharp
    source_name: Main.cs
    sizes: {heap: {share: 0.97, minus_mib: 12, min_mib: 16}}
    out_of_memory: "System\\.OutOfMemoryException|(?m:^Out of memory\\.)|Garbage collector could not allocate"
    smoke: |
      class Sum {
          static void Main() {
              var words = System.Console.ReadLine().Split(' ');
              System.Console.WriteLine(int.Parse(words[0]) + int.Parse(words[1]));
          }
      }
    profiles:
      marathon: {source_name: Solution.cs}

toolchains:
  csharp-net10:
    extends: csharp
    label: C# (.NET 10)
    extensions: [.cs, .cs_net10, .cs_net7]
    environment: dotnet
    build:
      command: [/toolchain/lib/dotnet/dotnet, /toolchain/lib/dotnet/sdk/10.0.100/Roslyn/bincore/csc.dll,
                -nologo, -noconfig, -optimize, -unsafe, -deterministic, -codepage:65001, -utf8output,
                "-define:TRACE;RELEASE;NET;NET10_0;NETCOREAPP", "@/toolchain/references.rsp",
                -out:/tmp/out/program.dll, "{sources}"]
      variables: &dotnet
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1"
        DOTNET_EnableDiagnostics: "0"
        DOTNET_EnableWriteXorExecute: "0"
        DOTNET_TieredPGO: "0"
        DOTNET_gcServer: "0"
        DOTNET_gcConcurrent: "0"
      files:
        out/program.runtimeconfig.json: |
          {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}}
    run:
      command: [/toolchain/lib/dotnet/dotnet, /program/program.dll]
      variables:
        <<: *dotnet
        DOTNET_GCHeapHardLimit: "{heap_bytes:x}"
        DOTNET_GCgen0size: "400000"
      processes: 256
    profiles:
      timing:
        run: {variables: {DOTNET_TieredCompilation: "0"}}
  csharp-mono:
    extends: csharp
    label: C# (Mono)
    extensions: [.cs]
    environment: mono
    build:
      command: [/toolchain/bin/mono, /toolchain/lib/mono/4.5/mcs.exe, -r:System.Numerics.dll, -codepage:utf8,
                -out:/tmp/out/program.exe, "{sources}"]
    run:
      command: [/toolchain/bin/mono, /program/program.exe]
      variables: {MONO_GC_PARAMS: "max-heap-size={heap_mib}m,major=marksweep", MONO_DEBUG: no-gdb-backtrace}
      processes: 256
