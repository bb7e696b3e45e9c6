package sdcfarm.random;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.function.BooleanSupplier;

/** Repeats a step on a thread that is replaced when the class under test doesn't give it back. */
final class Watchdog {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final long PATIENCE_NANOS = 400_000_000;
    private static final long LOOK_MILLIS = 20;

    private static volatile Thread worker;
    private static volatile long steps;

    static long cpuNanos() {
        return THREADS.getCurrentThreadCpuTime();
    }

    /** Ends a thread that was given up and has come back after all. */
    static void requireWanted() {
        Thread.interrupted();
        if (Thread.currentThread() != worker) {
            throw new IllegalStateException("given up");
        }
    }

    /** Until the step returns false, or the clock passes the deadline. */
    static void repeat(BooleanSupplier step, long deadlineMillis) throws InterruptedException {
        boolean[] isDone = {false};
        while (!isDone[0] && System.currentTimeMillis() < deadlineMillis) {
            Thread thread =
                    new Thread(
                            () -> {
                                while (Thread.currentThread() == worker && !isDone[0]) {
                                    isDone[0] =
                                            System.currentTimeMillis() >= deadlineMillis
                                                    || !step.getAsBoolean();
                                    steps++;
                                }
                            });
            thread.setDaemon(true);
            worker = thread;
            thread.start();
            if (hangs(thread, deadlineMillis)) {
                worker = null;
                if (Sequence.running != null) {
                    Sequence.running.mishaps++;
                }
                stop(thread);
            }
        }
    }

    /** Waiting for a core is no hang, so a running thread is timed by its own work. */
    private static boolean hangs(Thread thread, long deadlineMillis) throws InterruptedException {
        long seen = -1;
        long since = 0;
        for (thread.join(LOOK_MILLIS); thread.isAlive(); thread.join(LOOK_MILLIS)) {
            long now = THREADS.getThreadCpuTime(thread.getId());
            if (steps != seen) {
                seen = steps;
                since = now;
            }
            since -= thread.getState() == Thread.State.RUNNABLE ? 0 : LOOK_MILLIS * 1_000_000;
            if (now - since > PATIENCE_NANOS || System.currentTimeMillis() > deadlineMillis + 100) {
                return true;
            }
        }
        return false;
    }

    private static void stop(Thread thread) throws InterruptedException {
        thread.interrupt();
        try {
            Thread.class.getMethod("stop").invoke(thread);
            thread.join(100);
        } catch (ReflectiveOperationException since20) {
            thread.setPriority(Thread.MIN_PRIORITY);
        }
    }
}
