package sdcfarm;

import java.util.Arrays;

/** Notes the mutants whose instructions are executed. Only the control variant calls it. */
public final class Reach {
    private static boolean[] noted = new boolean[0];
    private static final StringBuilder HERE = new StringBuilder();
    private static final StringBuilder FOR_GOOD = new StringBuilder();

    public static void hit(int mutant) {
        boolean[] known = noted;
        if (mutant >= known.length || !known[mutant]) {
            note(mutant);
        }
    }

    private static synchronized void note(int mutant) {
        // What a static initialiser computes is there for every later test to see.
        boolean lasts = false;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            lasts |= frame.getMethodName().equals("<clinit>");
        }
        (lasts ? FOR_GOOD : HERE).append(' ').append(mutant);
        noted = mutant < noted.length ? noted : Arrays.copyOf(noted, 2 * mutant);
        noted[mutant] = true;
    }

    /** Tells what has been reached since the last call, by this test or test class. */
    static synchronized void send(String place) {
        if (HERE.length() + FOR_GOOD.length() > 0) {
            Channel.send("reached", place, HERE, FOR_GOOD);
            HERE.setLength(0);
            FOR_GOOD.setLength(0);
            Arrays.fill(noted, false);
        }
    }
}
