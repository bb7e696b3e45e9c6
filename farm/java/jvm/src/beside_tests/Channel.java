package sdcfarm;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;

/**
 * The lines of tab-separated words between a JVM and the farm. Code under test gets streams that
 * lead nowhere.
 */
public final class Channel {
    private static final BufferedReader IN =
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);

    /** The next request, or null after the last. */
    static String[] receive() throws IOException {
        String line = IN.readLine();
        return line == null ? null : line.split("\t", -1);
    }

    /** Sends a message. Its mark tells it from whatever else reaches the real standard output. */
    public static synchronized void send(Object... words) {
        StringBuilder line = new StringBuilder("\n@farm");
        for (Object word : words) {
            line.append('\t').append(oneWord(String.valueOf(word)));
        }
        try {
            OUT.write(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** The text with U+001F for its line ends, and without tabs. */
    static String oneWord(String text) {
        return text.replace('\t', ' ').replace('\r', ' ').replace('\n', '\u001f');
    }

    public static void silenceStandardStreams() {
        OutputStream nowhere =
                new OutputStream() {
                    @Override
                    public void write(int oneByte) {}

                    @Override
                    public void write(byte[] bytes, int from, int count) {}
                };
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(new PrintStream(nowhere));
        System.setErr(new PrintStream(nowhere));
    }
}
