package sdcfarm.random;

import sdcfarm.Channel;
import sdcfarm.SubjectLoader;

import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Random;

/**
 * The tool "random": feedback-directed random tests with regression assertions, in the manner of
 * Randoop.
 *
 * <p>Arguments: the class, its instrumented file, a file of its neighbours' names, the folder for
 * the tests, the seed, the budget in seconds, and optionally --max-calls=N.
 */
public final class RandomTests {
    private static final int TESTS_IN_A_FILE = 100;

    public static void main(String[] args) throws Exception {
        PrintStream errors = System.err;
        Thread main = Thread.currentThread();
        // Without a guard, a call to System.exit waits for this, and so counts as a hang.
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(
                                () -> {
                                    while (main.isAlive()) {
                                        java.util.concurrent.locks.LockSupport.parkNanos(
                                                100_000_000);
                                    }
                                }));
        try {
            Source.home = Source.packageOf(args[0]);
            write(generate(args), args[0], Paths.get(args[3]));
        } catch (Throwable error) {
            error.printStackTrace(errors);
            Runtime.getRuntime().halt(1);
        }
        Runtime.getRuntime().halt(0);
    }

    private static List<Search.Test> generate(String[] args) throws Exception {
        long started = ManagementFactory.getRuntimeMXBean().getStartTime();
        long budget = 1000 * Long.parseLong(args[5]);
        byte[] classFile = Files.readAllBytes(Paths.get(args[1]));
        Class<?> target = Class.forName(args[0], false, new SubjectLoader(args[0], classFile));
        Thread.currentThread().setContextClassLoader(target.getClassLoader());
        Random random = new Random(Long.parseLong(args[4]));
        Api api = new Api(target, Files.readAllLines(Paths.get(args[2])));
        Literals literals =
                new Literals(
                        random,
                        Files.readAllBytes(Paths.get(args[1]).resolveSibling("original.class")));
        Guard.install();
        Channel.silenceStandardStreams();
        Guard.isOn = true;
        try {
            Search search = new Search(target, api, literals, random, maxCalls(args));
            // On a machine so slow that starting took most of the budget, late tests are better
            // than none.
            long searchEnd =
                    Math.max(
                            started + budget * 85 / 100 - 300,
                            System.currentTimeMillis() + budget / 3);
            Watchdog.repeat(
                    () -> {
                        if (search.hasOperations()) {
                            search.step();
                        }
                        return search.hasOperations();
                    },
                    searchEnd);
            return confirmed(search, searchEnd + budget * 7 / 10);
        } finally {
            Guard.isOn = false;
        }
    }

    /** The tests that still do the same, later and in another order. */
    private static List<Search.Test> confirmed(Search search, long deadlineMillis)
            throws InterruptedException {
        List<Search.Test> candidates = new ArrayList<>(search.tests);
        List<Search.Test> confirmed = Collections.synchronizedList(new ArrayList<>());
        Collections.reverse(candidates);
        Iterator<Search.Test> rest = candidates.iterator();
        Watchdog.repeat(
                () -> {
                    Search.Test test = rest.hasNext() ? rest.next() : null;
                    if (test != null && search.confirm(test)) {
                        confirmed.add(0, test);
                    }
                    return test != null;
                },
                deadlineMillis);
        return new ArrayList<>(confirmed);
    }

    private static int maxCalls(String[] args) {
        int maxCalls = 20;
        for (String option : Arrays.copyOfRange(args, 6, args.length)) {
            if (!option.matches("--max-calls=[1-9]\\d{0,2}")) {
                throw new IllegalArgumentException(
                        "Unknown option " + option + "; there is --max-calls=N, from 1 to 999.");
            }
            maxCalls = Integer.parseInt(option.substring(option.indexOf('=') + 1));
        }
        return maxCalls;
    }

    private static void write(List<Search.Test> tests, String target, Path folder)
            throws IOException {
        Path inPackage = Files.createDirectories(folder.resolve(Source.home.replace('.', '/')));
        for (int first = 0; first < tests.size(); first += TESTS_IN_A_FILE) {
            String name =
                    target.substring(target.lastIndexOf('.') + 1).replace("$", "")
                            + "Random"
                            + (first / TESTS_IN_A_FILE + 1)
                            + "Test";
            StringBuilder code =
                    new StringBuilder(
                            Source.home.isEmpty() ? "" : "package " + Source.home + ";\n\n");
            code.append("import static org.junit.Assert.*;\n\npublic class " + name + " {");
            for (int i = first; i < Math.min(tests.size(), first + TESTS_IN_A_FILE); i++) {
                code.append(
                        Source.test("test" + (i + 1), tests.get(i).sequence, tests.get(i).outcome));
            }
            Files.write(
                    inPackage.resolve(name + ".java"),
                    code.append("}\n").toString().getBytes(StandardCharsets.UTF_8));
        }
    }
}
