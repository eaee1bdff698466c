# In a marathon the extension declares the language. Among several files, the earlier one wins.
profiles:
  marathon:
    .cpp: cpp23-gcc
    .java: java8
    .kt: kotlin
    .py: python3.12
    .cs: csharp-mono
    .cs_net10: csharp-net10
    .cs_net7: csharp-net10
    .rs: rust

toolchains:
  java21:
    profiles:
      # A tester that is already built. It shares a core with the solution, so its JIT waits longer.
      jar:
        extensions: [.jar]
        source_name: tester.jar
        named_after_public_class: false
        keeps_sources: true
        build: null
        entry: null
        run:
          command: [/toolchain/bin/java, "{vm}", "-Xmx{heap_mib}m", -Xss64m, -XX:CompileThresholdScaling=5,
                    "{quick_start}", -Xlog:disable,
                    -Djdk.lang.Process.launchMechanism=VFORK, -jar, /program/tester.jar]
