package sdcfarm;

/**
 * Counts the turns of a mutant's loops in one test, to stop an endless one alike on every machine.
 */
public final class Loops {
    static long turns;
    static long limit = Long.MAX_VALUE;

    public static void turn() {
        if (++turns > limit) {
            throw new Error("endless loop");
        }
    }
}
