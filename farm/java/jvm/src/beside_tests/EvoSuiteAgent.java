package sdcfarm;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.IllegalClassFormatException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers what EvoSuite's agent makes of each class.
 *
 * <p>Its suites load every class that the search met, and the agent rewrites each as it loads. With
 * a class loader for each run, that would be most of the work.
 */
final class EvoSuiteAgent implements ClassFileTransformer {
    private static final String AGENT = "org.evosuite.runtime.agent.InstrumentingAgent";
    private static boolean isSettled;

    private final Map<Object, byte[]> rewritten = new ConcurrentHashMap<>();
    private final ClassFileTransformer real;
    private final Field active;

    private EvoSuiteAgent(ClassFileTransformer real) throws NoSuchFieldException {
        this.real = real;
        active = real.getClass().getDeclaredField("active");
        active.setAccessible(true);
    }

    /** Steps in front of the agent, once a suite has started it. */
    static void remember() {
        if (isSettled) {
            return;
        }
        try {
            Class<?> agent = Class.forName(AGENT);
            Instrumentation jvm = (Instrumentation) agent.getMethod("getInstrumentation").invoke(null);
            if (jvm != null) {
                Object real = agent.getMethod("getTransformer").invoke(null);
                EvoSuiteAgent front = new EvoSuiteAgent((ClassFileTransformer) real);
                jvm.removeTransformer(front.real);
                jvm.addTransformer(front, true);
                isSettled = true;
            }
        } catch (ReflectiveOperationException | LinkageError noEvoSuite) {
            isSettled = true;
        }
    }

    @Override
    public byte[] transform(
            ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes)
            throws IllegalClassFormatException {
        if (!(loader instanceof SubjectLoader) || old != null || !isActive()) {
            return real.transform(loader, name, old, domain, bytes);
        }
        Object key = ((SubjectLoader) loader).varies(name) ? ByteBuffer.wrap(bytes) : name;
        if (!rewritten.containsKey(key)) {
            rewritten.put(key, real.transform(loader, name, old, domain, bytes));
        }
        return rewritten.get(key);
    }

    private boolean isActive() {
        try {
            return active.getBoolean(real);
        } catch (IllegalAccessException error) {
            throw new IllegalStateException(error);
        }
    }
}
