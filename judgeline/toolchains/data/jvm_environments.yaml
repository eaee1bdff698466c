# A class data archive shortens the JVM's start. Until a compiler has its own, it uses the JDK's.
# Java 8 gets none: it refuses an archive that was made at another path.
environments:
  java8:
    packages: [openjdk=8.0.472]
  java21:
    packages: [openjdk=21.0.10]
    values:
      # Moving an archive to a random address would write to most of its pages, and guards nothing here.
      quick_start: [-XX:SharedArchiveFile=/toolchain/runs.jsa, -XX:+UnlockDiagnosticVMOptions,
                    -XX:ArchiveRelocationMode=0]
    files: &for_runs
      # runs.jsa holds the JDK's classes that the sample uses. It has none of the sample's own, so it suits any program.
      training/runs.sh: |
        bin/javac -J-XX:TieredStopAtLevel=1 training/Sample.java
        bin/java -XX:DumpLoadedClassList=training/used -cp training Sample
        sed -e 's/ id: .*//' -e /Sample/d lib/jvm/lib/classlist training/used > training/all
        # Only G1 can archive objects, and a host with one core would not choose it.
        bin/java -Xshare:dump -XX:+UseG1GC -Xmx128m -XX:SharedClassListFile=training/all \
          -XX:SharedArchiveFile=training/new.jsa
        mv -f training/new.jsa runs.jsa
      # It does what solutions and marathon testers commonly do.
      training/Sample.java: |
        import java.io.*;
        import java.math.*;
        import java.util.*;
        import java.util.stream.*;

        class Sample {
            record Pair(int first, long second) {}

            public static void main(String[] none) throws Exception {
                var scanner = new Scanner(new ByteArrayInputStream("1 2 3.5 a\nb\n".getBytes()));
                new Scanner(System.in).hasNext();
                int small = scanner.nextInt();
                long large = scanner.nextLong();
                double real = scanner.nextDouble();
                String word = scanner.next() + scanner.nextLine();
                var reader = new BufferedReader(new InputStreamReader(System.in));
                new StreamTokenizer(reader).nextToken();
                new StringTokenizer(word + reader.readLine()).nextToken();
                var out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out)));
                out.println(small + " " + small);
                out.println(large + " " + large);
                out.println(small + "\n");
                out.println(large + "\n");
                out.println("Case " + small + ": " + large);
                out.println("Case " + small + ": " + word);
                out.printf("%d %s %.2f%n", small, new BigInteger("9").pow(30), real);
                out.println(new BigDecimal("1.5").setScale(0, RoundingMode.HALF_UP));
                int[] numbers = Arrays.stream("3 1 2".split("\\s+")).mapToInt(Integer::parseInt).toArray();
                Arrays.sort(numbers);
                var list = IntStream.of(numbers).boxed().sorted().collect(Collectors.toList());
                list.sort((one, other) -> other - one);
                out.println(list.stream().filter(n -> n > 1).map(String::valueOf).collect(Collectors.joining(" ")));
                out.println(list.stream().mapToLong(n -> n).sum() + IntStream.range(0, 2).max().getAsInt());
                var queue = new PriorityQueue<>(Comparator.comparingInt(Pair::first).thenComparingLong(Pair::second));
                queue.add(new Pair(small, large));
                var counts = new TreeMap<Integer, Integer>(Collections.reverseOrder());
                counts.merge(1, 1, Integer::sum);
                new HashMap<Pair, List<Integer>>().computeIfAbsent(queue.peek(), key -> new LinkedList<>()).add(1);
                out.println(List.of(counts, new TreeSet<>(list), new ArrayDeque<>(list), new BitSet(), new Stack<>()));
                out.println(new Random().nextInt() + Math.random());
                out.flush();
                new Thread(null, () -> {}, "deep", 1 << 26).start();
                actAsTester();
            }

            static void actAsTester() throws Exception {
                var chance = java.security.SecureRandom.getInstance("SHA1PRNG");
                Process child = Runtime.getRuntime().exec(new String[] {"/bin/sh", "-c", "echo 1"});
                chance.setSeed(new Scanner(child.getInputStream()).nextInt());
                child.waitFor(1, java.util.concurrent.TimeUnit.SECONDS);
                child.destroy();
                System.out.println("Score = " + chance.nextDouble() + ", RunTime = " + chance.nextLong());
                System.out.println(new java.text.DecimalFormat("0.0").format(1));
            }
        }
    prepare: |
      test -e compiler.jsa || ln -sf lib/jvm/lib/server/classes.jsa compiler.jsa
      sh -e training/runs.sh
    optimise: |
      mkdir -p sample
      echo 'class Main { Runnable task = () -> System.out.println("" + java.util.List.of(this)); }' > sample/Main.java
      bin/javac -J-XX:+UseSerialGC -J-Xlog:disable -J-XX:ArchiveClassesAtExit=new.jsa -proc:none sample/Main.java
      mv -f new.jsa compiler.jsa
  kotlin:
    packages: [kotlin=2.2.21, openjdk=21.0.10]
    values:
      # If the library's archive is refused, the JDK's is still used.
      quick_start: ["-XX:SharedArchiveFile=/toolchain/runs.jsa:/toolchain/library.jsa", -XX:+UnlockDiagnosticVMOptions,
                    -XX:ArchiveRelocationMode=0]
    files:
      <<: *for_runs
      # This takes an archive's name and the JVM's arguments. The JVM refuses an archive unless it finds the JARs by
      # the paths that they had here, and only a relative path can lead to them both here and in a sandbox.
      training/archive.sh: &archive |
        home=$PWD archive=$1 root=$PWD/training/$1
        shift
        mkdir -p "$root/1/2/3"
        ln -sfn "$home" "$root/toolchain"
        cd "$root/1/2/3"
        "$home/bin/java" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=10 -Xlog:disable \
          -XX:ArchiveClassesAtExit=new.jsa "$@"
        mv -f new.jsa "$home/$archive"
        rm -r "$root"
      training/Library.java: |
        class Library {
            public static void main(String[] none) throws Exception {
                try (var jar = new java.util.jar.JarFile(System.getProperty("java.class.path"))) {
                    for (var entry : java.util.Collections.list(jar.entries())) {
                        String name = entry.getName().replace('/', '.');
                        if (name.startsWith("kotlin.") && name.endsWith(".class"))
                            Class.forName(name.substring(0, name.length() - 6), false, ClassLoader.getSystemClassLoader());
                    }
                }
            }
        }
      # The compiler's archive holds what it loads to build this.
      training/Sample.kt: |
        import java.io.*
        import java.util.*
        import kotlin.math.*

        data class Edge(val to: Int, val cost: Long) : Comparable<Edge> {
            override fun compareTo(other: Edge) = compareValuesBy(this, other, { it.cost }, Edge::to)
        }
        enum class Turn { LEFT, RIGHT }
        class Sets<T>(private val items: List<T>) {
            private val parent = IntArray(items.size) { it }
            var count = 0
                private set
            init { count = items.size }
            tailrec fun find(n: Int): Int = if (parent[n] == n) n else find(parent[n])
            operator fun get(n: Int) = items[find(n)]
            companion object { const val MOD = 1_000_000_007L }
        }
        object Input {
            private val reader by lazy { BufferedReader(InputStreamReader(System.`in`)) }
            lateinit var words: StringTokenizer
            fun next(): String { words = StringTokenizer(reader.readLine() ?: "0"); return words.nextToken() }
        }
        private inline fun <T> List<T>.twice(action: (T) -> Unit) = repeat(2) { forEach(action) }

        fun main(args: Array<String>) {
            val (n, m) = readln().trim().split(" ").map { it.toInt() }
            val numbers = readLine()!!.split(' ').map(String::toLong).toLongArray()
            val graph = Array(n + 1) { mutableListOf<Edge>() }
            val seen = BooleanArray(n + 1)
            fun visit(node: Int) { seen[node] = true; for ((to, _) in graph[node]) if (!seen[to]) visit(to) }
            for (i in 0 until m) graph[i % n] += Edge(i % n, numbers.sum() shl 1)
            for (i in n downTo 1 step 2) visit(i)
            val queue = PriorityQueue(compareBy<Edge> { it.cost }.thenByDescending { it.to })
            queue.addAll(graph.flatMap { it }.sortedBy { it.to })
            val counts = HashMap<Int, Long>()
            val out = StringBuilder()
            while (queue.isNotEmpty()) {
                val edge = queue.poll() ?: break
                counts[edge.to] = (counts.getOrDefault(edge.to, 0L) + abs(edge.cost)) % Sets.MOD
                out.append("${edge.to} $edge").appendLine()
            }
            var rest = Input.next().toIntOrNull() ?: 0
            do { rest-- } while (rest in 1..9 && max(rest, n) != 3)
            val text = when (Turn.entries[rest and 1]) { Turn.LEFT -> "a b"; Turn.RIGHT -> "c".repeat(2) }
            for ((index, letter) in text.withIndex()) if (letter.isLetter()) out.append(letter - 'a' + index)
            val deque = ArrayDeque(listOf(1 to 2, Pair(3, 4))).apply { removeFirst() }
            try { deque.toList().twice { require(it.first > 0) } } catch (e: Exception) { return } finally { numbers.sort() }
            println(numbers.sorted().reversed().filter { it > 0 }.zipWithNext().joinToString(" "))
            println(listOf(text.groupingBy { it }.eachCount(), mutableSetOf(n), setOf(n, m), mapOf(n to m), sortedSetOf(1)))
            println((1..n).asSequence().map { it * it }.toList().sumOf { it.toLong() } + Sets(List(2) { it })[0])
            println("%.2f".format(sqrt(Scanner("2").nextDouble())) + text.split(Regex("\\s+")).maxOf { it.length })
            System.out.bufferedWriter().use { it.write(out.toString()) }
        }
    prepare: |
      test -e compiler.jsa || ln -sf lib/jvm/lib/server/classes.jsa compiler.jsa
      sh -e training/runs.sh
      sh -e training/archive.sh library.jsa -XX:SharedArchiveFile=../../../toolchain/runs.jsa \
        -cp ../../../toolchain/libexec/kotlin/lib/kotlin-stdlib.jar "$PWD/training/Library.java"
    optimise: |
      sh -e training/archive.sh compiler.jsa -cp ../../../toolchain/libexec/kotlin/lib/kotlin-compiler.jar \
        org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -kotlin-home "$PWD/libexec/kotlin" -no-reflect \
        -Xdisable-default-scripting-plugin -jvm-target 21 "$PWD/training/Sample.kt"
  scala:
    # conda-forge's later builds of scala3 lack the compiler's own JARs.
    packages: [scala3=3.4.2, openjdk=21.0.10]
    files:
      training/archive.sh: *archive
      training/Sample.scala: |
        @main def sum() = println(io.StdIn.readLine().split(" ").map(_.toInt).sorted.sum)
    prepare: test -e compiler.jsa || ln -sf lib/jvm/lib/server/classes.jsa compiler.jsa
    optimise: |
      sh -e training/archive.sh compiler.jsa -cp "../../../toolchain/libexec/scala3/lib/*" \
        dotty.tools.dotc.Main -usejavacp "$PWD/training/Sample.scala"
