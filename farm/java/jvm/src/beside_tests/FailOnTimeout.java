package org.junit.internal.runners.statements;

import org.junit.runners.model.Statement;

import sdcfarm.Channel;

import java.util.concurrent.TimeUnit;

/**
 * Takes the place of JUnit's class of this name, which goes by the clock and so fails tests on a
 * busy machine.
 *
 * <p>The test still gets a thread of its own, but the farm keeps its time.
 */
public class FailOnTimeout extends Statement {
    private final Statement test;
    private final long millis;

    public FailOnTimeout(Statement test, long millis) {
        this.test = test;
        this.millis = millis;
    }

    public static Builder builder() {
        return new Builder();
    }

    @Override
    public void evaluate() throws Throwable {
        if (millis > 0) {
            Channel.send("limit", millis);
        }
        Throwable[] thrown = {null};
        Thread thread =
                new Thread(
                        () -> {
                            try {
                                test.evaluate();
                            } catch (Throwable error) {
                                thrown[0] = error;
                            }
                        },
                        "Time-limited test");
        thread.setDaemon(true);
        thread.start();
        thread.join();
        if (millis > 0) {
            Channel.send("limit", 0);
        }
        if (thrown[0] != null) {
            throw thrown[0];
        }
    }

    public static class Builder {
        private long millis;

        public Builder withTimeout(long timeout, TimeUnit unit) {
            millis = unit.toMillis(timeout);
            return this;
        }

        public Builder withLookingForStuckThread(boolean ignored) {
            return this;
        }

        public FailOnTimeout build(Statement test) {
            return new FailOnTimeout(test, millis);
        }
    }
}
