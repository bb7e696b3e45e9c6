package sdcfarm;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.util.Collections;
import java.util.Enumeration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Loads the tests and the subject afresh, with one variant of the class under test.
 *
 * <p>No static field outlives it, which is what a new JVM would be for. Test frameworks are loaded
 * once.
 */
public final class SubjectLoader extends URLClassLoader {
    private static final String[] SHARED = {
        "sdcfarm.",
        "org.junit.",
        "junit.",
        "org.opentest4j.",
        "org.apiguardian.",
        "org.hamcrest.",
        "org.jacoco.agent.",
        "org.mockito.",
        "net.bytebuddy.",
        "org.objenesis.",
        "org.evosuite.",
    };
    private static final Map<String, byte[]> BYTES = new ConcurrentHashMap<>();
    private static final Map<String, CodeSource> ORIGINS = new ConcurrentHashMap<>();

    private final String target;
    private final byte[] variant;

    public SubjectLoader(String target, byte[] variant) throws IOException {
        // Mockito defines a mock beside the mocked class only if that class's loader descends from
        // its own.
        super(classpath(), getSystemClassLoader());
        this.target = target;
        this.variant = variant;
        setDefaultAssertionStatus(true); // As under Maven and Gradle.
    }

    /** Unlike other loaders, it asks its parent only for the JDK's classes and the shared ones. */
    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve)
            throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        for (String prefix : SHARED) {
            if (name.startsWith(prefix) && !target.startsWith(prefix)) {
                return getSystemClassLoader().loadClass(name);
            }
        }
        try {
            return BYTES.containsKey(name)
                    ? findClass(name)
                    : getParent().getParent().loadClass(name);
        } catch (ClassNotFoundException notInTheJdk) {
            return findClass(name);
        }
    }

    /** Whether a class of this name, as class files spell it, may differ in another run. */
    boolean varies(String name) {
        String dotted = String.valueOf(name).replace('/', '.');
        return dotted.equals(target) || !BYTES.containsKey(dotted);
    }

    /** The parent has them all already. */
    @Override
    public Enumeration<URL> findResources(String name) {
        return Collections.emptyEnumeration();
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (!BYTES.containsKey(name)) {
            String file = name.replace('.', '/') + ".class";
            URL found = getSystemResource(file);
            if (found == null) {
                throw new ClassNotFoundException(name);
            }
            try (InputStream stream = found.openStream()) {
                String entry = found.toString().replaceAll("^jar:|!/.*$", "").replace(file, "");
                ORIGINS.put(name, new CodeSource(new URL(entry), (CodeSigner[]) null));
                BYTES.put(name, readAll(stream));
            } catch (IOException error) {
                throw new ClassNotFoundException(name, error);
            }
        }
        String inPackage = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        if (!inPackage.isEmpty() && getPackage(inPackage) == null) {
            definePackage(inPackage, null, null, null, null, null, null, null);
        }
        byte[] bytes = name.equals(target) ? variant : BYTES.get(name);
        return defineClass(name, bytes, 0, bytes.length, ORIGINS.get(name));
    }

    private static byte[] readAll(InputStream stream) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        byte[] buffer = new byte[8192];
        for (int count; (count = stream.read(buffer)) > 0; ) {
            bytes.write(buffer, 0, count);
        }
        return bytes.toByteArray();
    }

    private static URL[] classpath() throws IOException {
        String[] entries = System.getProperty("java.class.path").split(File.pathSeparator);
        URL[] urls = new URL[entries.length];
        for (int i = 0; i < urls.length; i++) {
            urls[i] = new File(entries[i]).toURI().toURL();
        }
        return urls;
    }
}
