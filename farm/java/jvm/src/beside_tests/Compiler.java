package sdcfarm;

import java.io.File;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Keeps javac warm. Its arguments are javac's options; a request is a folder for classes, and
 * source files.
 */
public final class Compiler {
    public static void main(String[] args) throws Exception {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files =
                javac.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
        Channel.send("ready");
        for (String[] request; (request = Channel.receive()) != null; ) {
            // Not by the option -d, whose first value JDK 8 would keep for all later requests.
            files.setLocation(StandardLocation.CLASS_OUTPUT, Arrays.asList(new File(request[0])));
            List<String> options = Arrays.asList(args);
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
            Channel.send(
                    ok ? "ok" : "failed",
                    said.toString().substring(0, Math.min(20_000, said.getBuffer().length())));
        }
    }
}
