package sdcfarm;

import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Keeps javac warm. Its arguments are javac's options; a request is a folder for classes, and
 * source files.
 */
public final class Compiler {
    public static void main(String[] args) throws Exception {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        Channel.send("ready");
        for (String[] request; (request = Channel.receive()) != null; ) {
            // JDK 8's file manager keeps its first output folder, so each request has its own.
            StandardJavaFileManager files =
                    javac.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
            List<String> options = new ArrayList<>(Arrays.asList(args));
            options.addAll(Arrays.asList("-d", request[0]));
            String[] sources = Arrays.copyOfRange(request, 1, request.length);
            StringWriter said = new StringWriter();
            boolean ok =
                    javac.getTask(
                                    said,
                                    files,
                                    null,
                                    options,
                                    null,
                                    files.getJavaFileObjects(sources))
                            .call();
            files.close();
            Channel.send(
                    ok ? "ok" : "failed",
                    said.toString().substring(0, Math.min(20_000, said.getBuffer().length())));
        }
    }
}
