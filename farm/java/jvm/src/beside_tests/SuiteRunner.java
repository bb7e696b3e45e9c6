package sdcfarm;

import org.jacoco.agent.rt.RT;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;
import org.junit.runner.notification.StoppedByUserException;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.Timer;
import java.util.TimerTask;

/**
 * Runs a suite with JUnit, once for each request, and tells the farm of every test as it begins and
 * ends.
 *
 * <p>Its argument is the class under test. A request has the mode (all, cover or kill), the file of
 * the class's variant, the limit of its loops, the test classes, and then the tests to skip. The
 * farm keeps the time.
 */
public final class SuiteRunner extends RunListener {
    private static final int OUT_OF_MEMORY = 86;
    private static volatile boolean covering;

    private final RunNotifier notifier = new RunNotifier();
    private final boolean stopAtFailure;
    private final Set<String> skipped;
    private String testClass;
    private boolean failed;
    private boolean spoilt;

    private SuiteRunner(String mode, List<String> skipped) {
        this.stopAtFailure = mode.equals("kill");
        this.skipped = new HashSet<>(skipped);
        notifier.addListener(this);
    }

    public static void main(String[] args) throws Exception {
        Class.forName("java.lang.Shutdown"); // For halt, which must work when no memory is left.
        Channel.send("ready");
        Channel.silenceStandardStreams();
        for (String[] request; (request = Channel.receive()) != null; ) {
            if (request[0].equals("cover") && !covering) {
                watchCoverage();
            }
            Loops.limit = Long.parseLong(request[2]);
            SuiteRunner run =
                    new SuiteRunner(request[0], Arrays.asList(request).subList(4, request.length));
            try (SubjectLoader loader =
                    new SubjectLoader(args[0], Files.readAllBytes(Paths.get(request[1])))) {
                run.inThreadOfItsOwn(loader, request[3].split(" "));
            }
            Channel.send("done", run.spoilt ? "spoilt" : "clean");
        }
        Runtime.getRuntime().halt(0);
    }

    /** Afterwards the JVM's settings are as before, or else it counts as spoilt. */
    private void inThreadOfItsOwn(ClassLoader loader, String[] classes)
            throws InterruptedException {
        Properties properties = (Properties) System.getProperties().clone();
        Locale locale = Locale.getDefault();
        TimeZone zone = TimeZone.getDefault();
        ThreadGroup group = new ThreadGroup("main");
        Thread thread =
                new Thread(
                        group,
                        () -> {
                            for (int i = 0; i < classes.length && !(failed && stopAtFailure); i++) {
                                runClass(classes[i], loader);
                            }
                        },
                        "main");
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
        testClass = name;
        Loops.turns = 0;
        try {
            Channel.send("class", name);
            Class<?> type = Class.forName(name, false, loader);
            int tests = testsIn(type);
            Channel.send("tests", tests);
            if (tests > 0) {
                Runner runner = Request.aClass(type).getRunner();
                new Filter() {
                    @Override
                    public boolean shouldRun(Description test) {
                        return !skipped.contains(idOf(test)) || !test.isTest();
                    }

                    @Override
                    public String describe() {
                        return "not skipped";
                    }
                }.apply(runner);
                runner.run(notifier);
            }
        } catch (NoTestsRemainException | StoppedByUserException nothingLeft) {
            return;
        } catch (Throwable error) {
            fail(name, error);
        } finally {
            sendCoverage();
        }
    }

    private static int testsIn(Class<?> type) {
        Set<String> names = new HashSet<>();
        boolean isJunit3 = junit.framework.TestCase.class.isAssignableFrom(type);
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Method method : owner.getDeclaredMethods()) {
                if (isJunit3
                        ? method.getName().startsWith("test")
                        : method.isAnnotationPresent(Test.class)) {
                    names.add(method.getName());
                }
            }
        }
        return Modifier.isAbstract(type.getModifiers()) ? 0 : names.size();
    }

    /** A test goes by CLASS#METHOD. What fails outside any test goes by the class. */
    private String idOf(Description test) {
        String method = test.getMethodName();
        return method == null || method.equals("initializationError")
                ? testClass
                : testClass + "#" + Channel.oneWord(method);
    }

    @Override
    public void testStarted(Description test) {
        Loops.turns = 0;
        Channel.send("start", idOf(test));
    }

    @Override
    public void testFailure(Failure failure) {
        fail(idOf(failure.getDescription()), failure.getException());
    }

    @Override
    public void testFinished(Description test) {
        if (Loops.turns > Loops.limit && !failed) {
            fail(idOf(test), new Error("endless loop, whose end the test caught"));
        }
        Thread.interrupted(); // Or the next test would pay for it.
        sendCoverage();
        Channel.send("end", Loops.turns);
    }

    private void fail(String id, Throwable error) {
        haltIfOutOfMemory(error);
        failed = true;
        StringBuilder said = new StringBuilder();
        Throwable cause = error;
        for (int depth = 0; cause != null && depth < 4; depth++, cause = cause.getCause()) {
            spoilt |= cause instanceof VirtualMachineError;
            said.append(depth == 0 ? "" : "\nCaused by: ").append(wordsOf(cause));
        }
        Channel.send("fail", id, Loops.turns > Loops.limit ? "timeout" : "failed", said);
        if (stopAtFailure) {
            notifier.pleaseStop();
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
        covering = true;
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

    private static void sendCoverage() {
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
