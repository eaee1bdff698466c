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
    driver: csharp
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
    values:
      usings: [/tmp/ImplicitUsings.cs]
      nullable: [-nullable:annotations]
      symbols: "-define:ONLINE_JUDGE;TRACE;RELEASE;NET;NET10_0;NETCOREAPP;NET10_0_OR_GREATER;NET9_0_OR_GREATER;\
                NET8_0_OR_GREATER;NET7_0_OR_GREATER;NET6_0_OR_GREATER;NET5_0_OR_GREATER;NETCOREAPP3_1_OR_GREATER"
    build:
      command: [/bin/sh, /tmp/build.sh,
                /toolchain/lib/dotnet/dotnet, /toolchain/lib/dotnet/sdk/10.0.100/Roslyn/bincore/csc.dll,
                -nologo, -noconfig, -optimize, -unsafe, -deterministic, -codepage:65001, -utf8output,
                "{nullable}", "{symbols}", "@/toolchain/references.rsp",
                -out:/tmp/out/program.dll, "{sources}", "{usings}"]
      fallbacks:
        # An implicit `using` can make one of the program's own names ambiguous.
        - {when: "error CS0(104|121)", values: {usings: []}}
        # A run may ask for an older version of the language, which has neither of these.
        - {when: "error CS8630|ImplicitUsings.*language version", values: {usings: [], nullable: []}}
      variables: &dotnet
        DOTNET_EnableDiagnostics: "0"
        DOTNET_LTTng: "0"
        DOTNET_EnableWriteXorExecute: "0"
        DOTNET_TieredPGO: "0"
        DOTNET_gcServer: "0"
        DOTNET_gcConcurrent: "0"
      files:
        # Those of the default console project.
        ImplicitUsings.cs: |
          global using System;
          global using System.Collections.Generic;
          global using System.IO;
          global using System.Linq;
          global using System.Net.Http;
          global using System.Threading;
          global using System.Threading.Tasks;
        # Only a program that names a culture gets the real ones. They slow down its start, and make
        # strings sort as in a dictionary, and slowly.
        build.sh: |
          invariant=true
          if grep -rqE 'Culture(Info)? *\(|"[a-z]{2}-[A-Z]{2}"' .; then invariant=false; fi
          cat > /tmp/out/program.runtimeconfig.json <<END
          {"runtimeOptions": {
            "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"},
            "configProperties": {"System.Globalization.Invariant": $invariant,
                                 "System.Globalization.PredefinedCulturesOnly": false}}}
          END
          DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 exec "$@"
    run:
      command: [/toolchain/lib/dotnet/dotnet, /program/program.dll]
      variables:
        <<: *dotnet
        LD_LIBRARY_PATH: /toolchain/lib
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
      command: [/toolchain/bin/mono, /toolchain/lib/mono/4.5/mcs.exe, -codepage:utf8, -optimize+, -unsafe,
                -langversion:latest, -define:ONLINE_JUDGE,
                "-r:System.Numerics.dll,System.Data.dll,System.Drawing.dll,System.Xml.Linq.dll",
                -out:/tmp/out/program.exe, "{sources}"]
    run:
      command: [/toolchain/bin/mono, /program/program.exe]
      variables: {MONO_GC_PARAMS: "max-heap-size={heap_mib}m,major=marksweep", MONO_DEBUG: no-gdb-backtrace}
      processes: 256
