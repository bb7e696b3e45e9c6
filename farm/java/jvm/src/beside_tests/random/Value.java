package sdcfarm.random;

import java.util.function.Supplier;

/**
 * An argument of a call: a literal, which is made anew for each run, or the result of an earlier
 * call.
 */
final class Value {
    final String code;
    final Supplier<Object> maker;

    /** How many calls before this one the result was made; 0 for a literal. */
    final int back;

    Value(String code, Supplier<Object> maker) {
        this.code = code;
        this.maker = maker;
        this.back = 0;
    }

    Value(int back) {
        this.code = null;
        this.maker = null;
        this.back = back;
    }

    /** A string, a boxed primitive or null as a literal. */
    static Value of(Object constant) {
        return new Value(Source.literal(constant), () -> constant);
    }
}
