import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Asks for half of twenty numbers, one at a time, and scores the sum of the answers. */
public class HalvesTester {
    private static volatile boolean timedOut;

    public static void main(String[] given) throws Exception {
        List<String> arguments = Arrays.asList(given);
        long seed = Long.parseLong(after(arguments, "-seed", "1").replace("{", "").replace("}", ""));
        long limitMs = Long.parseLong(after(arguments, "-timeLimit", "3600000"));
        SecureRandom chance = SecureRandom.getInstance("SHA1PRNG");
        chance.setSeed(seed);
        System.out.println("Testing seed " + seed);

        Process solution = new ProcessBuilder(after(arguments, "-exec", "").split(" ")).start();
        long started = System.nanoTime();
        Thread clock = new Thread(() -> stopAtTheLimit(solution, limitMs));
        clock.start();
        double score = play(solution, chance);
        long spentMs = (System.nanoTime() - started) / 1_000_000;
        solution.destroy();
        clock.join();

        if (timedOut) System.out.println("TIMEOUT! Time limit of " + limitMs + " ms exceeded.");
        String time = arguments.contains("-printRuntime") ? ", RunTime = " + spentMs + " ms" : "";
        System.out.println("Score = " + (timedOut ? -1.0 : score) + time);
    }

    private static double play(Process solution, SecureRandom chance) {
        PrintStream questions = new PrintStream(solution.getOutputStream(), true);
        BufferedReader answers = new BufferedReader(new InputStreamReader(solution.getInputStream()));
        double sum = 0;
        for (int turn = 0; turn < 20; turn++) {
            int number = chance.nextInt(100_000_000);
            questions.println(number);
            try {
                if (!String.valueOf(number / 2).equals(answers.readLine())) return -1;
            } catch (IOException closed) {
                return -1;
            }
            sum += number / 2;
        }
        return sum;
    }

    private static void stopAtTheLimit(Process solution, long limitMs) {
        try {
            timedOut = !solution.waitFor(limitMs, TimeUnit.MILLISECONDS);
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
        if (timedOut) solution.destroy();
    }

    private static String after(List<String> arguments, String flag, String otherwise) {
        int place = arguments.indexOf(flag);
        return place < 0 ? otherwise : arguments.get(place + 1);
    }
}
