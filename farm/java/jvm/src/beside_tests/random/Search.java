package sdcfarm.random;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Tries random sequences, and keeps those that reach new code or show an operation from a new side.
 *
 * <p>JaCoCo's probes tell which, so that millions of sequences leave a few hundred tests.
 */
final class Search {
    private static final int MOST_TESTS = 400;
    private static final int MOST_OF_AN_OPERATION = 12;
    private static final int MOST_OBSERVERS = 5;
    private static final long SLOW_NANOS = 20_000_000;

    /** A sequence with what it did each time. */
    static final class Test {
        final Sequence sequence;
        final Sequence.Outcome outcome;

        Test(Sequence sequence, Sequence.Outcome outcome) {
            this.sequence = sequence;
            this.outcome = outcome;
        }
    }

    final List<Test> tests = Collections.synchronizedList(new ArrayList<>());
    private final Class<?> target;
    private final Random random;
    private final Literals literals;
    private final Composer composer;
    private final List<Operation> operations = new ArrayList<>();
    private final List<Operation> observers = new ArrayList<>();
    private final boolean[] probes;
    private int slowRuns;
    private final BitSet reached = new BitSet();
    private final Map<Operation, Set<Object>> sides = new HashMap<>();

    Search(Class<?> target, Api api, Literals literals, Random random, int maxCalls)
            throws ReflectiveOperationException {
        this.target = target;
        this.random = random;
        this.literals = literals;
        composer = new Composer(random, literals, api, maxCalls);
        probes = probesOf(target);
        for (Class<?> owner = target;
                owner != null && operations.isEmpty();
                owner = owner.getEnclosingClass()) {
            operations.addAll(Source.canName(owner) ? api.of(owner) : new ArrayList<>());
        }
        for (Operation operation : new ArrayList<>(operations)) {
            if (operation.hasReceiver
                    && operation.inputs.size() == 1
                    && operation.member.getName().matches("(get|is|has[A-Z]|to|size|length).*")) {
                observers.add(operation);
            }
        }
        Class<?>[] nested = target.getDeclaredClasses();
        Arrays.sort(nested, Comparator.comparing(Class::getName));
        for (Class<?> type : nested) {
            operations.addAll(
                    Source.canName(type) && !type.isEnum() ? api.of(type) : new ArrayList<>());
        }
    }

    boolean hasOperations() {
        return !operations.isEmpty();
    }

    /** Tries one sequence. */
    void step() {
        Operation operation = literals.pick(operations);
        Sequence sequence =
                random.nextInt(1 << Math.min(20, 3 * operation.mishaps)) == 0
                        ? composer.endingWith(operation)
                        : null;
        if (sequence == null) {
            return;
        }
        Arrays.fill(probes, false);
        Sequence.Outcome outcome = tryOut(sequence, false);
        if (outcome == null || outcome.results.size() < sequence.calls.size() - 1) {
            return;
        }
        BitSet path = new BitSet();
        for (int i = 0; i < probes.length; i++) {
            path.set(i, probes[i]);
        }
        BitSet fresh = (BitSet) path.clone();
        fresh.andNot(reached);
        Object result =
                outcome.thrown != null
                        ? outcome.thrown.getClass()
                        : outcome.results.get(sequence.calls.size() - 1);
        Object kind =
                result instanceof Number && Source.isConstant(result)
                        ? (Object) Math.signum(((Number) result).doubleValue())
                        : result instanceof Boolean || result instanceof Class
                                ? result
                                : (Object) (result == null);
        Set<Object> seen = sides.computeIfAbsent(operation, any -> new HashSet<>());
        boolean hasRoom =
                seen.size() < Math.min(MOST_OF_AN_OPERATION, 1 + MOST_TESTS / operations.size())
                        && tests.size() < MOST_TESTS;
        boolean isNewSide =
                hasRoom
                        && seen.add(
                                Arrays.asList(
                                        path,
                                        kind,
                                        outcome.thrown == null && random.nextBoolean()));
        if ((!fresh.isEmpty() || isNewSide) && keep(sequence, outcome)) {
            reached.or(path);
        }
        if (outcome.thrown == null) {
            composer.learn(sequence, outcome, !fresh.isEmpty());
            if (!fresh.isEmpty() && !operation.member.getName().equals("hashCode")) {
                literals.remember(result);
            }
        }
    }

    /**
     * Runs a test again, and drops the assertions that no longer hold. Returns whether it is still
     * a test.
     */
    boolean confirm(Test test) {
        Sequence.Outcome again = tryOut(test.sequence, true);
        if (again == null || !again.isLike(test.outcome)) {
            return false;
        }
        for (int i = 0; i < again.checks.size(); i++) {
            if (again.checks.get(i) == null
                    || !again.checks.get(i).equals(test.outcome.checks.get(i))) {
                test.outcome.checks.set(i, null);
            }
        }
        return true;
    }

    private boolean keep(Sequence sequence, Sequence.Outcome first) {
        Sequence observed = first.thrown == null ? withObservers(sequence, first) : sequence;
        Sequence.Outcome outcome = tryOut(observed, true);
        if (outcome == null || outcome.results.size() < first.results.size()) {
            return false;
        }
        Test test = new Test(observed, outcome);
        Collections.fill(outcome.results, null);
        return confirm(test) && tests.add(test);
    }

    /** The sequence, and then questions to the object that its last call changed or made. */
    private Sequence withObservers(Sequence sequence, Sequence.Outcome outcome) {
        int last = sequence.calls.size() - 1;
        Sequence.Call call = sequence.calls.get(last);
        int subject =
                target.isInstance(outcome.results.get(last)) || !call.operation.hasReceiver
                        ? last
                        : last - call.inputs[0].back;
        Sequence observed = sequence.copy();
        List<Operation> chosen = new ArrayList<>(observers);
        Collections.shuffle(chosen, random);
        for (Operation observer : chosen.subList(0, Math.min(MOST_OBSERVERS, chosen.size()))) {
            if (observer.owner.isInstance(outcome.results.get(subject)) && observer.mishaps == 0) {
                observed.calls.add(
                        new Sequence.Call(observer, new Value(observed.calls.size() - subject)));
                if (observed.run(false).thrown != null) {
                    observed.calls.remove(observed.calls.size() - 1);
                }
            }
        }
        return observed;
    }

    /**
     * Null if the sequence is unfit for a test: slow, refused by the guard, or ended by an Error.
     */
    private Sequence.Outcome tryOut(Sequence sequence, boolean withChecks) {
        long started = Watchdog.cpuNanos();
        Guard.refused = false;
        Sequence.Outcome outcome = sequence.run(withChecks);
        Watchdog.requireWanted();
        boolean isSlow = Watchdog.cpuNanos() - started > SLOW_NANOS;
        // The first slow runs are those that load classes.
        if (outcome.thrown instanceof OutOfMemoryError || isSlow && ++slowRuns > 20) {
            Sequence.running.mishaps = Math.min(2, Sequence.running.mishaps + 1);
        }
        boolean isError =
                outcome.thrown instanceof VirtualMachineError
                        || outcome.thrown instanceof LinkageError;
        return isSlow || isError || Guard.refused ? null : outcome;
    }

    /** JaCoCo gives each class a method that returns its probes. A class without code has none. */
    private static boolean[] probesOf(Class<?> target) throws ReflectiveOperationException {
        for (Method method : target.getDeclaredMethods()) {
            if (method.getName().equals("$jacocoInit")) {
                method.setAccessible(true);
                return (boolean[]) method.invoke(null, new Object[method.getParameterCount()]);
            }
        }
        return new boolean[0];
    }
}
