package sdcfarm;

import org.junit.platform.engine.UniqueId;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names a test CLASS#METHOD, alike in every run.
 *
 * <p>JUnit 4 knows each set of parameters beforehand, so each has a name. JUnit 5 makes them up as
 * it goes, so they share their method's.
 */
final class TestNames {
    private static final Pattern DESCRIPTION =
            Pattern.compile("(.*)\\(([^()]*)\\)(\\[\\d+\\])?", Pattern.DOTALL);
    private static final Pattern ADDRESS = Pattern.compile("@[0-9a-f]{4,}|/0x[0-9a-f]+");

    /** What is no test, such as a class, gets the name of the class that is being run. */
    static String of(UniqueId id, String testClass) {
        String owner = testClass;
        for (UniqueId.Segment segment : id.getSegments()) {
            String type = segment.getType();
            if (type.startsWith("nested-class")) {
                owner += "$" + segment.getValue();
            } else if (type.equals("method") || type.startsWith("test-")) {
                return owner + "#" + segment.getValue().replace("()", "");
            }
        }
        UniqueId.Segment last = id.getLastSegment();
        boolean isOld = last.getType().equals("test") || last.getType().equals("dynamic");
        if (!isOld || last.getValue().startsWith("initializationError(")) {
            return testClass;
        }
        Matcher parts = DESCRIPTION.matcher(last.getValue());
        String name =
                parts.matches()
                        ? parts.replaceFirst("$2#$1$3")
                        : testClass + "#" + last.getValue();
        return Channel.oneWord(ADDRESS.matcher(name).replaceAll(""));
    }
}
