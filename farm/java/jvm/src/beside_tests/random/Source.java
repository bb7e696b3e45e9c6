package sdcfarm.random;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Spells sequences as JUnit 4 tests. Types are raw and inputs are cast, so overloads resolve as
 * they ran.
 */
final class Source {
    private static final int LONGEST_TEXT = 300;
    private static final Pattern HAS_IDENTITY = Pattern.compile("@[0-9a-f]{4,}|\\$\\$Lambda");

    /** The package of the tests, which is that of the class under test. */
    static String home;

    static String packageOf(String className) {
        return className.substring(0, Math.max(0, className.lastIndexOf('.')));
    }

    /** Whether a test may use what has these modifiers and lies in this class. */
    static boolean isOpen(int modifiers, Class<?> in) {
        return Modifier.isPublic(modifiers)
                || !Modifier.isPrivate(modifiers) && packageOf(in.getName()).equals(home);
    }

    static boolean canName(Class<?> type) {
        if (type.isArray()) {
            return canName(type.getComponentType());
        }
        return type.isPrimitive()
                || type.getCanonicalName() != null
                        && isOpen(type.getModifiers(), type)
                        && !type.getName().matches("(sun|jdk\\.internal)\\..*")
                        && (type.getEnclosingClass() == null || canName(type.getEnclosingClass()));
    }

    static String name(Class<?> type) {
        String name = type.getCanonicalName();
        return !home.isEmpty() && name.matches(Pattern.quote(home) + "\\.[A-Z].*")
                ? name.substring(home.length() + 1)
                : name;
    }

    static String literal(Object value) {
        if (value instanceof String) {
            StringBuilder text = new StringBuilder("\"");
            for (char letter : ((String) value).toCharArray()) {
                boolean isPlain =
                        letter >= ' '
                                && letter < 127
                                && letter != '"'
                                && letter != '\\'
                                && letter != '@';
                text.append(
                        isPlain
                                ? "" + letter
                                : String.format(letter < 256 ? "\\%03o" : "\\u%04x", (int) letter));
            }
            return text.append('"').toString();
        }
        if (value instanceof Character) {
            return "'" + literal(value.toString()).replace("\"", "").replace("'", "\\'") + "'";
        }
        if (value instanceof Double || value instanceof Float) {
            String box = value.getClass().getName() + ".";
            double number = ((Number) value).doubleValue();
            return Double.isNaN(number)
                    ? box + "NaN"
                    : Double.isInfinite(number)
                            ? box + (number > 0 ? "POSITIVE" : "NEGATIVE") + "_INFINITY"
                            : value + (value instanceof Float ? "f" : "d");
        }
        return value instanceof Long
                ? value + "L"
                : value instanceof Byte
                        ? "(byte) " + value
                        : value instanceof Short ? "(short) " + value : String.valueOf(value);
    }

    static boolean isConstant(Object value) {
        return value instanceof String
                || value instanceof Boolean
                || value instanceof Character
                || value instanceof Number && value.getClass().getName().startsWith("java.lang.");
    }

    /**
     * A regression assertion about a result, which stands in it as "$". Null if there is nothing to
     * say.
     */
    static String check(Operation operation, Object result) {
        if (operation.result == void.class
                || operation.member.getName().equals("hashCode") && operation.inputs.size() == 1) {
            return null;
        }
        if (result == null) {
            return "assertNull($)";
        }
        String spelling =
                isConstant(result) ? "$" : "java.lang.String.valueOf((java.lang.Object) $)";
        try {
            Object seen = isConstant(result) ? result : null;
            if (result.getClass().isArray() && Array.getLength(result) <= 40) {
                seen = Arrays.deepToString(new Object[] {result});
                spelling = "java.util.Arrays.deepToString(new java.lang.Object[] {$})";
            } else if (seen == null && isSafeToShow(result)) {
                seen = result.toString();
            }
            if (seen != null
                    && seen.toString().length() <= LONGEST_TEXT
                    && !HAS_IDENTITY.matcher(seen.toString()).find()) {
                return "assertEquals((java.lang.Object) ("
                        + literal(seen)
                        + "), "
                        + (spelling.equals("$") ? "(java.lang.Object) $" : spelling)
                        + ")";
            }
        } catch (RuntimeException | NoSuchMethodException | StackOverflowError inToString) {
            return "assertNotNull($)";
        }
        return "assertNotNull($)";
    }

    /** A hash table's order may follow its keys' identities, and a date's text the machine. */
    private static boolean isSafeToShow(Object value) throws NoSuchMethodException {
        int size =
                value instanceof Collection
                        ? ((Collection<?>) value).size()
                        : value instanceof Map ? ((Map<?, ?>) value).size() : 0;
        return size <= (value instanceof List ? 40 : 1)
                && !(value instanceof java.io.File)
                && value.getClass().getMethod("toString").getDeclaringClass() != Object.class;
    }

    static String test(String name, Sequence sequence, Sequence.Outcome outcome) {
        StringBuilder code =
                new StringBuilder(
                        "\n    @org.junit.Test\n    public void "
                                + name
                                + "() throws Throwable {\n");
        List<Class<?>> types = new ArrayList<>();
        for (Sequence.Call call : sequence.calls) {
            int at = types.size();
            Class<?> type = canName(call.operation.result) ? call.operation.result : Object.class;
            String expression = call.operation.code(inputsOf(call, types));
            types.add(type);
            if (at == outcome.results.size()) {
                String statement =
                        call.operation.member instanceof java.lang.reflect.Field
                                ? "Object unused = " + expression
                                : expression;
                return code.append(
                                "        try {\n            "
                                        + statement
                                        + ";\n        } catch (java.lang.Throwable thrown) {\n"
                                        + "            assertEquals(\""
                                        + outcome.thrown.getClass().getName()
                                        + "\", thrown.getClass().getName());\n"
                                        + "            return;\n        }\n        fail(\"Expected an exception\");\n    }\n")
                        .toString();
            }
            boolean isGeneric =
                    call.operation.member instanceof Method
                            && ((Method) call.operation.member).getGenericReturnType()
                                    != call.operation.result;
            String declaration =
                    type == void.class
                            ? ""
                            : name(type)
                                    + " v"
                                    + at
                                    + " = "
                                    + (isGeneric ? "(" + name(type) + ") " : "");
            code.append("        " + declaration + expression + ";\n");
            String check = outcome.checks.get(at);
            if (check != null) {
                int place = check.lastIndexOf('$');
                code.append(
                        "        "
                                + check.substring(0, place)
                                + "v"
                                + at
                                + check.substring(place + 1)
                                + ";\n");
            }
        }
        return code.append("    }\n").toString();
    }

    private static List<String> inputsOf(Sequence.Call call, List<Class<?>> earlier) {
        List<String> inputs = new ArrayList<>();
        for (int i = 0; i < call.inputs.length; i++) {
            Value value = call.inputs[i];
            Class<?> wanted = call.operation.inputs.get(i);
            int from = earlier.size() - value.back;
            if (value.back > 0) {
                inputs.add(
                        (earlier.get(from) == wanted
                                        ? ""
                                        : "(" + name(wanted) + ") (java.lang.Object) ")
                                + "v"
                                + from);
            } else {
                boolean isExact =
                        wanted.isPrimitive()
                                || wanted == String.class && !value.code.equals("null");
                inputs.add(isExact ? value.code : "(" + name(wanted) + ") (" + value.code + ")");
            }
        }
        return inputs;
    }
}
