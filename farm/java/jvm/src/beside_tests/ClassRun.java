package sdcfarm;

import junit.framework.TestCase;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.commons.support.AnnotationSupport;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.runner.RunWith;
import org.junit.vintage.engine.VintageTestEngine;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs one test class on the JUnit Platform, and tells the farm of every test's start and end. */
final class ClassRun implements PostDiscoveryFilter, TestExecutionListener {
    private static final String JUPITER = "junit-jupiter";
    private static final Launcher LAUNCHER =
            LauncherFactory.create(
                    LauncherConfig.builder()
                            .enableTestEngineAutoRegistration(false)
                            .enableTestExecutionListenerAutoRegistration(false)
                            .addTestEngines(new JupiterTestEngine(), new VintageTestEngine())
                            .build());
    /** The engines that have found tests in a class. The other needn't search it again. */
    private static final Map<String, List<String>> ENGINES = new HashMap<>();

    private final SuiteRunner suite;
    private final String testClass;
    private final List<String> found = new ArrayList<>();
    private final List<String> engines = new ArrayList<>();
    private TestPlan plan;

    ClassRun(SuiteRunner suite, String testClass) {
        this.suite = suite;
        this.testClass = testClass;
    }

    void run(ClassLoader loader) throws ClassNotFoundException {
        Class<?> type = Class.forName(testClass, false, loader);
        if (type.isMemberClass() && !Modifier.isStatic(type.getModifiers())) {
            return; // It runs as a part of the class around it.
        }
        LauncherDiscoveryRequestBuilder request =
                LauncherDiscoveryRequestBuilder.request()
                        .selectors(DiscoverySelectors.selectClass(type))
                        .filters(this)
                        // The farm keeps the time, of one test after another.
                        .configurationParameter("junit.jupiter.execution.timeout.mode", "disabled")
                        .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
                        .configurationParameter("junit.vintage.execution.parallel.enabled", "false")
                        .configurationParameter("junit.platform.stacktrace.pruning.enabled", "false");
        if (ENGINES.containsKey(testClass)) {
            request.filters(EngineFilter.includeEngines(ENGINES.get(testClass)));
        } else if (isOnlyABase(type)) {
            request.filters(EngineFilter.includeEngines(JUPITER));
        }
        LAUNCHER.execute(request.build(), this);
    }

    /** JUnit 3 makes up a failing test for a TestCase that has only helpers. */
    private static boolean isOnlyABase(Class<?> type) {
        return TestCase.class.isAssignableFrom(type)
                && !type.isAnnotationPresent(RunWith.class)
                && Stream.of(type.getMethods()).noneMatch(m -> m.getName().matches("test.*|suite"));
    }

    @Override
    public FilterResult apply(TestDescriptor test) {
        if (test.isRoot() && !test.getChildren().isEmpty()) {
            engines.add(test.getUniqueId().getLastSegment().getValue());
        }
        if (!test.getChildren().isEmpty()) {
            return FilterResult.included("");
        }
        String name = TestNames.of(test.getUniqueId(), testClass);
        if (name.equals(testClass)) {
            return FilterResult.included("");
        }
        if (suite.belongsTo(name, testClass)) {
            found.add(name);
        }
        return FilterResult.includedIf(suite.wants(name, testClass));
    }

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        this.plan = plan;
        if (!engines.isEmpty() && !found.isEmpty()) {
            ENGINES.putIfAbsent(testClass, engines);
        }
        for (int i = 0; i < found.size() && !suite.stopsAtFailure; i++) {
            Channel.send("found", found.get(i));
        }
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        if (test.isTest() && nameOf(test).equals(testClass)) {
            Channel.send("found", testClass); // JUnit 4 shows an ignored class as one test.
        } else if (isFollowed(test)) {
            Channel.send("skipped", nameOf(test));
        }
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (isFollowed(test)) {
            Reach.send(testClass);
            Loops.restart();
            Channel.send("start", nameOf(test));
            sendOwnTimeout(test);
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        boolean failed = result.getStatus() == TestExecutionResult.Status.FAILED;
        Throwable error = failed ? result.getThrowable().orElseGet(Error::new) : null;
        if (isFollowed(test)) {
            if (failed || Loops.isEndless()) {
                suite.fail(nameOf(test), failed ? error : new Error("endless loop, which it caught"));
            }
            Thread.interrupted(); // Or the next test would pay for it.
            Reach.send(nameOf(test));
            SuiteRunner.sendCoverage();
            Loops.restart();
            Channel.send("end");
        } else if (failed) {
            failAllIn(test, error);
        }
    }

    /** What fails around a group of tests breaks that group, and not its whole class. */
    private void failAllIn(TestIdentifier group, Throwable error) {
        boolean isWholeClass = group.getUniqueIdObject().getSegments().size() <= 2;
        String name = nameOf(group);
        if (!isWholeClass && !plan.getChildren(group).isEmpty()) {
            plan.getChildren(group).forEach(member -> failAllIn(member, error));
        } else if (name.equals(testClass) || suite.wants(name, testClass)) {
            suite.fail(name, error);
        }
    }

    /** Some runners can't leave a test out. Then it runs, and counts for nothing. */
    private boolean isFollowed(TestIdentifier test) {
        return test.isTest()
                && !nameOf(test).equals(testClass)
                && suite.wants(nameOf(test), testClass);
    }

    private String nameOf(TestIdentifier test) {
        return TestNames.of(test.getUniqueIdObject(), testClass);
    }

    private static void sendOwnTimeout(TestIdentifier test) {
        Object source = test.getSource().orElse(null);
        if (source instanceof MethodSource && test.getUniqueId().startsWith("[engine:" + JUPITER)) {
            MethodSource method = (MethodSource) source;
            Timeout own =
                    AnnotationSupport.findAnnotation(method.getJavaMethod(), Timeout.class)
                            .orElse(method.getJavaClass().getAnnotation(Timeout.class));
            if (own != null) {
                Channel.send("limit", own.unit().toMillis(own.value()));
            }
        }
    }
}
