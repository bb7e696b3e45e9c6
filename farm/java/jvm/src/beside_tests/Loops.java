package sdcfarm;

/**
 * Counts the turns of a mutant's loops in one test, to stop an endless one alike on every machine.
 *
 * <p>A call of one of its methods is a turn too, since the loop may be the caller's.
 */
public final class Loops {
    private static long turns;
    private static long most;
    private static long limit = Long.MAX_VALUE;
    private static boolean hurried;

    public static void turn() {
        call();
        if (hurried) {
            throw new Error("already killed");
        }
    }

    public static void call() {
        if (++turns > limit) {
            throw new Error("endless loop");
        }
    }

    static void beginRun(long allowed) {
        turns = most = 0;
        limit = allowed;
        hurried = false;
    }

    /** Starts the count again. Returns the highest of this run, in a test or around one. */
    static long restart() {
        most = Math.max(most, turns);
        turns = 0;
        return most;
    }

    static boolean isEndless() {
        return turns > limit;
    }

    /** Ends every further loop at once. Calls go on, so that tests can clean up. */
    static void hurry() {
        hurried = true;
    }
}
