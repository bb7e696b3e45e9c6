package sdcfarm;

import org.jacoco.agent.rt.RT;

import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.Timer;
import java.util.TimerTask;

/**
 * Runs a suite once for each request, on a variant of the class that its argument names.
 *
 * <p>A request has the mode (all, cover, try_cover or kill), the variant's file, the limit of its
 * loops, the test classes, "only" or "skip", and then the tests that this word is about. The farm
 * keeps the time.
 */
public final class SuiteRunner {
    private static final int OUT_OF_MEMORY = 86;
    private static volatile boolean covering;
    private static boolean watching;

    final boolean stopsAtFailure;
    private final List<String> classes;
    private final boolean onlyNamed;
    private final Set<String> named;
    private final Map<String, String> homes = new HashMap<>();
    private boolean failed;
    private boolean spoilt;

    private SuiteRunner(List<String> request) {
        stopsAtFailure = request.get(0).equals("kill");
        classes = Arrays.asList(request.get(3).split(" "));
        onlyNamed = request.get(4).equals("only");
        named = new HashSet<>(request.subList(5, request.size()));
    }

    public static void main(String[] args) throws Exception {
        Class.forName("java.lang.Shutdown"); // For halt, which must work when no memory is left.
        Class.forName("sdcfarm.Reach"); // Before EvoSuite's agent can rewrite it.
        Channel.send("ready");
        Channel.silenceStandardStreams();
        for (String[] request; (request = Channel.receive()) != null; ) {
            covering = request[0].endsWith("cover");
            if (covering && !watching) {
                watchCoverage();
            }
            EvoSuiteAgent.remember();
            Loops.beginRun(Long.parseLong(request[2]));
            SuiteRunner run = new SuiteRunner(Arrays.asList(request));
            try (SubjectLoader loader =
                    new SubjectLoader(args[0], Files.readAllBytes(Paths.get(request[1])))) {
                run.inThreadOfItsOwn(loader);
            }
            Channel.send("done", run.spoilt ? "spoilt" : "clean");
        }
        Runtime.getRuntime().halt(0);
    }

    /** Afterwards the JVM's settings are as before, or else it counts as spoilt. */
    private void inThreadOfItsOwn(ClassLoader loader) throws InterruptedException {
        Properties properties = (Properties) System.getProperties().clone();
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        ThreadGroup group = new ThreadGroup("main");
        Thread thread =
                new Thread(group, () -> classes.forEach(name -> runClass(name, loader)), "main");
        thread.setContextClassLoader(loader);
        thread.setUncaughtExceptionHandler(
                (dead, error) -> {
                    haltIfOutOfMemory(error);
                    Runtime.getRuntime().halt(1);
                });
        thread.start();
        thread.join();
        spoilt |= group.activeCount() > 0 || System.getSecurityManager() != null;
        if (!spoilt) {
            System.setProperties(properties);
            Locale.setDefault(locale);
            TimeZone.setDefault(zone);
            Channel.silenceStandardStreams();
        }
    }

    private void runClass(String name, ClassLoader loader) {
        if (failed && stopsAtFailure) {
            return;
        }
        try {
            Channel.send("class", name);
            new ClassRun(this, name).run(loader);
        } catch (Throwable error) {
            fail(name, error);
        } finally {
            Channel.send("turns", Loops.restart());
            Reach.send(name);
            sendCoverage();
        }
    }

    /** A test that several classes lead to, as through a list of suites, runs in one of them. */
    boolean belongsTo(String test, String testClass) {
        String owner = test.substring(0, test.indexOf('#'));
        boolean runsByItself = !(owner + "$").startsWith(testClass + "$") && classes.contains(owner);
        return !runsByItself && homes.computeIfAbsent(test, first -> testClass).equals(testClass);
    }

    boolean wants(String test, String testClass) {
        return named.contains(test) == onlyNamed && belongsTo(test, testClass);
    }

    void fail(String id, Throwable error) {
        haltIfOutOfMemory(error);
        if (failed && stopsAtFailure) {
            return;
        }
        failed = true;
        StringBuilder said = new StringBuilder();
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < 4; depth++, cause = cause.getCause()) {
            spoilt |= cause instanceof VirtualMachineError;
            said.append(depth == 0 ? "" : "\nCaused by: ").append(wordsOf(cause));
        }
        Channel.send("fail", id, Loops.isEndless() ? "timeout" : "failed", said);
        if (stopsAtFailure) {
            Loops.hurry(); // The Platform can't be stopped within a class, but it can be hurried.
        }
    }

    /** What filled the memory may still hold it, and the tests after it would pay. */
    private static void haltIfOutOfMemory(Throwable error) {
        if (error instanceof OutOfMemoryError) {
            Runtime.getRuntime().halt(OUT_OF_MEMORY);
        }
    }

    private static String wordsOf(Throwable error) {
        try {
            String words = error.toString();
            return words.substring(0, Math.min(600, words.length()));
        } catch (Throwable inItsMessage) {
            return error.getClass().getName();
        }
    }

    /** A test that exits or never ends still earns what it has covered. */
    private static void watchCoverage() {
        watching = true;
        Runtime.getRuntime().addShutdownHook(new Thread(SuiteRunner::sendCoverage));
        new Timer(true)
                .schedule(
                        new TimerTask() {
                            @Override
                            public void run() {
                                sendCoverage();
                            }
                        },
                        400,
                        400);
    }

    static void sendCoverage() {
        try {
            if (covering) {
                Channel.send(
                        "covered",
                        Base64.getEncoder().encodeToString(RT.getAgent().getExecutionData(false)));
            }
        } catch (IllegalStateException | OutOfMemoryError nothingToTell) {
            return; // JaCoCo starts when the class is first used.
        }
    }
}
