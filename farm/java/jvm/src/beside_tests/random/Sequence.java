package sdcfarm.random;

import java.util.ArrayList;
import java.util.List;

/** Calls that follow each other: one test. */
final class Sequence {
    /** An operation with its inputs. */
    static final class Call {
        final Operation operation;
        final Value[] inputs;

        Call(Operation operation, Value... inputs) {
            this.operation = operation;
            this.inputs = inputs;
        }
    }

    /** What a run gave: each call's result as it was then, up to the first call that threw. */
    static final class Outcome {
        final List<Object> results = new ArrayList<>();
        final List<String> checks = new ArrayList<>();
        Throwable thrown;

        boolean isLike(Outcome other) {
            return results.size() == other.results.size()
                    && (thrown == null
                            ? other.thrown == null
                            : other.thrown != null && thrown.getClass() == other.thrown.getClass());
        }
    }

    final List<Call> calls = new ArrayList<>();

    /** The call under way, to be blamed if it never ends. */
    static volatile Operation running;

    /** With checks, each result is also put into an assertion about "$", or null. */
    Outcome run(boolean withChecks) {
        Outcome outcome = new Outcome();
        for (Call call : calls) {
            try {
                Object[] values = new Object[call.inputs.length];
                for (int i = 0; i < values.length; i++) {
                    Value input = call.inputs[i];
                    values[i] =
                            input.back == 0
                                    ? input.maker.get()
                                    : outcome.results.get(outcome.results.size() - input.back);
                }
                running = call.operation;
                Object result = call.operation.apply(values);
                outcome.checks.add(withChecks ? Source.check(call.operation, result) : null);
                outcome.results.add(result);
            } catch (Throwable thrown) {
                outcome.thrown = thrown;
                break;
            }
        }
        return outcome;
    }

    Sequence copy() {
        Sequence copy = new Sequence();
        copy.calls.addAll(calls);
        return copy;
    }
}
