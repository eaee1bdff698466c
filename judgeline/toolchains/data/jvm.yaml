defaults: {.java: java21}

templates:
  jvm:
    entry: {kind: class, names: [Main, MainKt, Solution, SolutionKt]}
    # The young generation is small so that one array can take most of the limit.
    sizes:
      heap: {share: 0.97, minus_mib: 22, min_mib: 8}
      first_heap: {share: 0.5, minus_mib: 11, min_mib: 8}
      young: {share: 0.07, min_mib: 2}
      stack: {max_mib: 1024}
      compiler_heap: {share: 0.7, minus_mib: 64, min_mib: 32}
    values:
      vm: [-XX:+UseSerialGC, -XX:-UsePerfData, -Xshare:auto, -XX:+DisplayVMOutputToStderr,
           -XX:+ExitOnOutOfMemoryError, -Dfile.encoding=UTF-8, -Djava.awt.headless=true,
           -DONLINE_JUDGE=true]
      memory: ["-Xms{first_heap_mib}m", "-Xmx{heap_mib}m", "-Xmn{young_mib}m", "-Xss{stack_mib}m"]
      class_path: /program
      # The compilers share the program's one core, and a method that has run a few hundred times has
      # not yet cost what compiling it would. Loops and the second compiler keep their thresholds.
      tiers: [-XX:Tier3InvocationThreshold=1000, -XX:Tier3MinInvocationThreshold=500, -XX:Tier3CompileThreshold=10000]
      quick_start: []
      # Since Java 9 the JVM's own warnings go to standard output.
      quiet: [-Xlog:disable]
      security: []
    run:
      command: [/toolchain/bin/java, "{vm}", "{quiet}", "{quick_start}", "{tiers}", "{memory}",
                "{security}", -cp, "{class_path}", "{entry}"]
      processes: 256
    out_of_memory: "java\\.lang\\.OutOfMemoryError"
    profiles:
      # The second compiler arrives late and takes its guesses back, which bends a curve of times.
      timing:
        values: {tiers: [-XX:TieredStopAtLevel=1]}
      marathon:
        sizes: {heap: {max_mib: 1024}}
        values: {tiers: [], memory: ["-Xms{heap_mib}m", "-Xmx{heap_mib}m", "-Xss{stack_mib}m"]}
  java:
    extends: jvm
    family: java
    driver: java
    extensions: [.java]
    source_name: Main.java
    named_after_public_class: true
    comments: slash
    values: {helpers: [], archive: []}
    build:
      command: [/toolchain/bin/javac, -J-XX:+UseSerialGC, -J-XX:-UsePerfData, -J-XX:TieredStopAtLevel=1,
                -J-Xshare:auto, "{archive}", -J-Xss64m, "-J-Xmx{compiler_heap_mib}m", -encoding, UTF-8, -proc:none,
                -d, /tmp/out, "{sources}", "{helpers}"]
    smoke: |
      public class Main {
          public static void main(String[] args) {
              java.util.Scanner in = new java.util.Scanner(System.in);
              System.out.println(in.nextInt() + in.nextInt());
          }
      }
    profiles:
      marathon:
        source_name: Solution.java
        values: {helpers: [/tmp/Load.java]}
        build:
          files:
            Load.java: |
              package judgeline;
              class Load {
                  public static void main(String[] args) throws Exception {
                      Class.forName(args[0]);
                      Runtime.getRuntime().halt(0);
                  }
              }
        check:
          command: [/toolchain/bin/java, "{vm}", "{memory}", -cp, /program, judgeline.Load, "{entry}"]
          processes: 256

toolchains:
  java21:
    extends: java
    label: Java 21 (OpenJDK)
    environment: java21
    values:
      archive: [-J-XX:SharedArchiveFile=/toolchain/compiler.jsa, -J-Xlog:disable]
      # Some olympiad graders install a security manager, which Java has refused by default since 18.
      security: [-Djava.security.manager=allow]
  java8: {extends: java, label: Java 8 (OpenJDK), environment: java8, values: {quiet: [], tiers: []}}
  kotlin:
    extends: jvm
    family: kotlin
    driver: kotlin
    label: Kotlin 2.2 (JVM)
    extensions: [.kt]
    source_name: Main.kt
    environment: kotlin
    # The library's archive is used only if the class path begins with the library.
    values: {class_path: "/toolchain/libexec/kotlin/lib/kotlin-stdlib.jar:/program"}
    build:
      # Most of the compiler's methods run too seldom in one build to be worth compiling.
      command: [/toolchain/bin/java, "{vm}", -XX:TieredStopAtLevel=1, -XX:CompileThresholdScaling=10,
                -Xss64m, -Xmn64m, "-Xmx{compiler_heap_mib}m", -XX:SharedArchiveFile=/toolchain/compiler.jsa,
                -XX:+UnlockDiagnosticVMOptions, -XX:ArchiveRelocationMode=0, -Xlog:disable,
                -cp, /toolchain/libexec/kotlin/lib/kotlin-compiler.jar, org.jetbrains.kotlin.cli.jvm.K2JVMCompiler,
                -kotlin-home, /toolchain/libexec/kotlin, -no-reflect, -Xdisable-default-scripting-plugin,
                -jvm-target, "21", -d, /tmp/out, "{sources}"]
    smoke: |
      fun main() = println(readln().split(" ").sumOf { it.toInt() })
  scala:
    extends: jvm
    family: scala
    label: Scala 3.4 (JVM)
    extensions: [.scala]
    source_name: Main.scala
    comments: slash
    environment: scala
    opt_in: true
    # Scala's own classes take room outside the heap.
    sizes: {heap: {minus_mib: 32}}
    values:
      class_path: "/program:/toolchain/libexec/scala3/lib/scala-library-2.13.12.jar:\
                   /toolchain/libexec/scala3/lib/scala3-library_3-3.4.2-bin-SNAPSHOT.jar"
      dialect: []
    build:
      command: [/toolchain/bin/java, "{vm}", -XX:TieredStopAtLevel=1, -Xss64m, -Xmn64m, "-Xmx{compiler_heap_mib}m",
                -XX:SharedArchiveFile=/toolchain/compiler.jsa, -Xlog:disable,
                -cp, "/toolchain/libexec/scala3/lib/*", dotty.tools.dotc.Main, -classpath, "{class_path}",
                -color:never, -encoding, UTF-8, "{dialect}", -d, /tmp/out, "{sources}"]
      # Much contest code is in Scala 2.
      fallbacks: [{when: "-migration|'=' expected", values: {dialect: ["-source:3.0-migration", -nowarn]}}]
      # A macro runs while the program is compiled.
      runs_source: true
    smoke: |
      @main def sum() = println(io.StdIn.readLine().split(" ").map(_.toInt).sum)
