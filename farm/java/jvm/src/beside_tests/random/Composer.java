package sdcfarm.random;

import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Builds new sequences from those that ran without an exception: the feedback of feedback-directed
 * testing.
 */
final class Composer {
    private static final int MOST_OF_A_TYPE = 300;
    private static final int DEEPEST = 3;

    /** An object that a sequence has made. */
    private static final class Part {
        final Sequence sequence;
        final int index;

        Part(Sequence sequence, int index) {
            this.sequence = sequence;
            this.index = index;
        }
    }

    private final Random random;
    private final Literals literals;
    private final Api api;
    private final int maxCalls;

    /** Objects as they were made. They have a pool of their own, or used ones would crowd them out. */
    private final Map<Class<?>, List<Part>> made = new LinkedHashMap<>();

    private final Map<Class<?>, List<Part>> used = new LinkedHashMap<>();

    /** Parts from sequences that reached new code. */
    private final Map<Class<?>, List<Part>> novel = new LinkedHashMap<>();

    Composer(Random random, Literals literals, Api api, int maxCalls) {
        this.random = random;
        this.literals = literals;
        this.api = api;
        this.maxCalls = maxCalls;
    }

    /** A sequence that ends with the operation, or null if none was found. */
    Sequence endingWith(Operation operation) {
        Sequence sequence = new Sequence();
        return append(sequence, operation, 0) && sequence.calls.size() <= maxCalls
                ? sequence
                : null;
    }

    /** Offers the last call's result and inputs to later sequences. */
    void learn(Sequence sequence, Sequence.Outcome outcome, boolean isNovel) {
        int last = sequence.calls.size() - 1;
        offer(sequence, outcome, last, isNovel);
        for (Value input : sequence.calls.get(last).inputs) {
            if (input.back > 0) {
                offer(sequence, outcome, last - input.back, isNovel);
            }
        }
    }

    private void offer(Sequence sequence, Sequence.Outcome outcome, int index, boolean isNovel) {
        Object result = outcome.results.get(index);
        if (result == null || Source.isConstant(result) || sequence.calls.size() >= maxCalls) {
            return;
        }
        Map<Class<?>, List<Part>> pool =
                isNovel ? novel : index == sequence.calls.size() - 1 ? made : used;
        List<Part> parts = pool.computeIfAbsent(result.getClass(), type -> new ArrayList<>());
        if (parts.size() < MOST_OF_A_TYPE) {
            parts.add(new Part(sequence, index));
        } else {
            parts.set(random.nextInt(parts.size()), new Part(sequence, index));
        }
    }

    private boolean append(Sequence sequence, Operation operation, int depth) {
        Value[] inputs = new Value[operation.inputs.size()];
        int[] places = new int[inputs.length];
        for (int i = 0; i < inputs.length; i++) {
            Class<?> type = operation.inputs.get(i);
            boolean isReceiver = i == 0 && operation.hasReceiver;
            if (i > 0
                    && inputs[0] == null
                    && type.isAssignableFrom(operation.inputs.get(0))
                    && random.nextInt(8) == 0) {
                places[i] = places[0];
            } else if ((inputs[i] = literal(type, operation.genericInputs.get(i), isReceiver))
                            == null
                    && (places[i] = supply(sequence, type, depth)) < 0) {
                inputs[i] = literals.draw(type, operation.genericInputs.get(i));
                if (inputs[i] == null && isReceiver) {
                    return false;
                }
                inputs[i] = inputs[i] == null ? Value.of(null) : inputs[i];
            }
        }
        for (int i = 0; i < inputs.length; i++) {
            inputs[i] =
                    inputs[i] == null ? new Value(sequence.calls.size() - places[i]) : inputs[i];
        }
        sequence.calls.add(new Sequence.Call(operation, inputs));
        return true;
    }

    /** Null leaves the input to a call. */
    private Value literal(Class<?> type, Type generic, boolean isReceiver) {
        if (!type.isPrimitive() && !isReceiver && random.nextInt(20) == 0) {
            return Value.of(null);
        }
        return type.isPrimitive() || random.nextInt(type == Object.class ? 3 : 5) > 0
                ? literals.draw(type, generic)
                : null;
    }

    /** Appends calls that make an object of the type, and returns the index of its call, or -1. */
    private int supply(Sequence sequence, Class<?> type, int depth) {
        Part part = partOf(literals.pick(Arrays.asList(novel, made, used)), type);
        List<Operation> makers =
                type == Object.class || type.isArray() || depth >= DEEPEST
                        ? new ArrayList<>()
                        : api.makersOf(type);
        if (part != null && (makers.isEmpty() || random.nextInt(5) > 0)) {
            sequence.calls.addAll(part.sequence.calls);
            return sequence.calls.size() - part.sequence.calls.size() + part.index;
        }
        Operation maker = makers.isEmpty() ? null : literals.pick(makers);
        return maker != null && maker.mishaps < 2 && append(sequence, maker, depth + 1)
                ? sequence.calls.size() - 1
                : -1;
    }

    private Part partOf(Map<Class<?>, List<Part>> pool, Class<?> type) {
        List<List<Part>> fitting = new ArrayList<>();
        pool.forEach(
                (kind, parts) -> {
                    if (type.isAssignableFrom(kind)) {
                        fitting.add(parts);
                    }
                });
        return fitting.isEmpty() ? null : literals.pick(literals.pick(fitting));
    }
}
