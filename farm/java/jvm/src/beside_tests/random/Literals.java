package sdcfarm.random;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Draws the inputs that need no call to the subject: primitives, texts, arrays and the JDK's common
 * types.
 */
final class Literals {
    private static final int MOST_REMEMBERED = 300;
    private static final Class<?>[] CLASSES = {
        String.class, Integer.class, Object.class, int.class, List.class, int[].class
    };

    private final Random random;
    private final List<Number> numbers =
            new ArrayList<>(
                    Arrays.<Number>asList(
                            0,
                            1,
                            -1,
                            2,
                            10,
                            100,
                            255,
                            1000,
                            65536,
                            Integer.MAX_VALUE,
                            Integer.MIN_VALUE,
                            Long.MAX_VALUE,
                            Long.MIN_VALUE,
                            0.5,
                            -1.5,
                            Double.NaN,
                            Double.POSITIVE_INFINITY));
    private final List<String> texts =
            new ArrayList<>(
                    Arrays.asList(
                            "",
                            " ",
                            "a",
                            "abc",
                            "Hello World",
                            "a,b,c",
                            "0",
                            "1",
                            "-12",
                            "3.5",
                            "1/2",
                            "0x1F",
                            "true",
                            "null",
                            "a\nb",
                            "\t",
                            "\"q\"",
                            "{\"a\":1}",
                            "[1,2]",
                            "<a>",
                            "fooBar",
                            "FOO_BAR",
                            "a.b",
                            "UTF-8",
                            "\u00e9\u4e16",
                            "2020-01-31"));
    private final Map<Class<?>, Supplier<Value>> common = new LinkedHashMap<>();

    Literals(Random random, byte[] classFile) throws IOException {
        this.random = random;
        rememberConstantsOf(new DataInputStream(new ByteArrayInputStream(classFile)));
        from(StringBuilder.class, String.class, "new StringBuilder(%s)", StringBuilder::new);
        from(StringBuffer.class, String.class, "new StringBuffer(%s)", StringBuffer::new);
        from(StringReader.class, String.class, "new java.io.StringReader(%s)", StringReader::new);
        from(
                ByteArrayInputStream.class,
                byte[].class,
                "new java.io.ByteArrayInputStream(%s)",
                ByteArrayInputStream::new);
        from(
                ByteBuffer.class,
                byte[].class,
                "java.nio.ByteBuffer.wrap(java.util.Arrays.copyOf(%s, 64))",
                bytes -> ByteBuffer.wrap(Arrays.copyOf(bytes, 64)));
        from(BigInteger.class, Long.class, "java.math.BigInteger.valueOf(%s)", BigInteger::valueOf);
        from(
                BigDecimal.class,
                Long.class,
                "java.math.BigDecimal.valueOf(%s, 1)",
                number -> BigDecimal.valueOf(number, 1));
        from(Date.class, Long.class, "new java.util.Date(%s)", Date::new);
        from(
                RuntimeException.class,
                String.class,
                "new RuntimeException(%s)",
                RuntimeException::new);
        fixed(StringWriter.class, "new java.io.StringWriter()", StringWriter::new);
        fixed(
                ByteArrayOutputStream.class,
                "new java.io.ByteArrayOutputStream()",
                ByteArrayOutputStream::new);
        fixed(TreeMap.class, "new java.util.TreeMap()", TreeMap::new);
        fixed(Locale.class, "java.util.Locale.US", () -> Locale.US);
        fixed(
                TimeZone.class,
                "java.util.TimeZone.getTimeZone(\"UTC\")",
                () -> TimeZone.getTimeZone("UTC"));
        fixed(Random.class, "new java.util.Random(1)", () -> new Random(1));
        fixed(
                java.nio.charset.Charset.class,
                "java.nio.charset.StandardCharsets.UTF_8",
                () -> StandardCharsets.UTF_8);
        fixed(
                java.util.Comparator.class,
                "java.util.Collections.reverseOrder()",
                Collections::reverseOrder);
        fixed(Function.class, "java.util.function.Function.identity()", Function::identity);
        common.put(
                Class.class,
                () -> {
                    Class<?> type = pick(Arrays.asList(CLASSES));
                    return new Value(type.getCanonicalName() + ".class", () -> type);
                });
    }

    /** Results come back as inputs, which is how a parser gets what its printer wrote. */
    void remember(Object value) {
        if (value instanceof String
                && ((String) value).length() < 60
                && !((String) value).contains("@")) {
            keep(texts, (String) value);
        } else if (value instanceof Number && Source.isConstant(value)) {
            keep(numbers, (Number) value);
        }
    }

    /** A value of the type, or null if it takes a call to make one. */
    Value draw(Class<?> type, Type generic) {
        Class<?> box = MethodType.methodType(type).wrap().returnType();
        Object constant = constant(box);
        if (constant != null) {
            return Value.of(constant);
        }
        if (type.isArray()) {
            return array(type.getComponentType());
        }
        if (type.isEnum() && type.getEnumConstants().length > 0) {
            Enum<?> choice = (Enum<?>) pick(Arrays.asList(type.getEnumConstants()));
            return new Value(Source.name(type) + "." + choice.name(), () -> choice);
        }
        if (type.isAssignableFrom(String.class)
                && (type != Object.class || random.nextInt(6) > 0)) {
            return Value.of(
                    constant(
                            type.isAssignableFrom(Integer.class) && random.nextBoolean()
                                    ? Integer.class
                                    : String.class));
        }
        if (type == Number.class) {
            return Value.of(
                    constant(
                            pick(
                                    Arrays.<Class<?>>asList(
                                            Integer.class, Long.class, Double.class))));
        }
        List<Supplier<Value>> fitting = containers(type, generic);
        common.forEach(
                (made, maker) -> {
                    if (type.isAssignableFrom(made)) {
                        fitting.add(maker);
                    }
                });
        return fitting.isEmpty() ? null : pick(fitting).get();
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private Object constant(Class<?> box) {
        if (box == String.class) {
            return random.nextInt(4) == 0 ? pick(texts) + pick(texts) : pick(texts);
        }
        if (box == Boolean.class) {
            return random.nextBoolean();
        }
        int kind = random.nextInt(10);
        Number number =
                kind < 5
                        ? (Number) (random.nextInt(7) - 1)
                        : kind < 9 ? pick(numbers) : (Number) (random.nextInt(200) - 60);
        if (box == Character.class) {
            String text = pick(texts);
            return kind < 6 && !text.isEmpty()
                    ? text.charAt(random.nextInt(text.length()))
                    : (char) number.intValue();
        }
        if (box == Integer.class) {
            return number.intValue();
        }
        if (box == Long.class) {
            return number.longValue();
        }
        if (box == Double.class) {
            return number.doubleValue();
        }
        if (box == Float.class) {
            return number.floatValue();
        }
        return box == Short.class
                ? (Object) number.shortValue()
                : box == Byte.class ? (Object) number.byteValue() : null;
    }

    private Value array(Class<?> component) {
        List<Value> items = new ArrayList<>();
        List<String> codes = new ArrayList<>();
        for (int count = random.nextInt(component.isPrimitive() ? 7 : 4); count > 0; count--) {
            Value item = draw(component, component);
            items.add(
                    item == null || !component.isPrimitive() && random.nextInt(15) == 0
                            ? Value.of(null)
                            : item);
            codes.add(items.get(items.size() - 1).code);
        }
        String code = "new " + Source.name(component) + "[] {" + String.join(", ", codes) + "}";
        return new Value(
                code,
                () -> {
                    Object array = Array.newInstance(component, items.size());
                    for (int i = 0; i < items.size(); i++) {
                        Array.set(array, i, items.get(i).maker.get());
                    }
                    return array;
                });
    }

    private List<Supplier<Value>> containers(Class<?> type, Type generic) {
        List<Supplier<Value>> fitting = new ArrayList<>();
        Map<Class<?>, Function<List<Object>, Object>> kinds = new LinkedHashMap<>();
        kinds.put(ArrayList.class, ArrayList::new);
        kinds.put(LinkedList.class, LinkedList::new);
        kinds.put(LinkedHashSet.class, LinkedHashSet::new);
        kinds.put(java.util.Iterator.class, List::iterator);
        kinds.forEach(
                (kind, make) -> {
                    if (type.isAssignableFrom(kind)) {
                        fitting.add(
                                () -> {
                                    Value items = array(elementOf(generic, 0));
                                    String list = "java.util.Arrays.asList(" + items.code + ")";
                                    String code =
                                            kind.isInterface()
                                                    ? list + ".iterator()"
                                                    : "new " + kind.getName() + "(" + list + ")";
                                    return new Value(
                                            code,
                                            () ->
                                                    make.apply(
                                                            Arrays.asList(
                                                                    (Object[]) items.maker.get())));
                                });
                    }
                });
        if (type.isAssignableFrom(LinkedHashMap.class)) {
            fitting.add(
                    () -> {
                        Value key = draw(elementOf(generic, 0), Object.class);
                        Value value = draw(elementOf(generic, 1), Object.class);
                        return new Value(
                                "new java.util.LinkedHashMap(java.util.Collections.singletonMap("
                                        + key.code
                                        + ", "
                                        + value.code
                                        + "))",
                                () ->
                                        new LinkedHashMap<>(
                                                Collections.singletonMap(
                                                        key.maker.get(), value.maker.get())));
                    });
        }
        return fitting;
    }

    /** The type that a container's declaration asks for, if literals have it. */
    private Class<?> elementOf(Type generic, int position) {
        Type[] arguments =
                generic instanceof ParameterizedType
                        ? ((ParameterizedType) generic).getActualTypeArguments()
                        : new Type[0];
        Type wanted = position < arguments.length ? arguments[position] : Object.class;
        wanted =
                wanted instanceof WildcardType
                        ? ((WildcardType) wanted).getUpperBounds()[0]
                        : wanted;
        if (wanted instanceof Class
                && wanted != Object.class
                && Source.canName((Class<?>) wanted)
                && draw((Class<?>) wanted, wanted) != null) {
            return (Class<?>) wanted;
        }
        return random.nextBoolean() ? String.class : Integer.class;
    }

    private <T> void from(Class<?> type, Class<T> input, String code, Function<T, Object> make) {
        common.put(
                type,
                () -> {
                    Value value = draw(input, input);
                    return new Value(
                            code.replace("%s", value.code),
                            () -> make.apply(input.cast(value.maker.get())));
                });
    }

    private void fixed(Class<?> type, String code, Supplier<Object> make) {
        common.put(type, () -> new Value(code, make));
    }

    private <T> void keep(List<T> pool, T value) {
        if (pool.size() < MOST_REMEMBERED && !pool.contains(value)) {
            pool.add(value);
        }
    }

    /** Walks the class file's constant pool (JVM specification, section 4.4). */
    private void rememberConstantsOf(DataInputStream file) throws IOException {
        file.skipBytes(8);
        String[] words = new String[file.readUnsignedShort()];
        List<Integer> strings = new ArrayList<>();
        for (int i = 1; i < words.length; i++) {
            int tag = file.readUnsignedByte();
            switch (tag) {
                case 1:
                    words[i] = file.readUTF();
                    break;
                case 3:
                    remember(file.readInt());
                    break;
                case 4:
                    remember(file.readFloat());
                    break;
                case 5:
                    remember(file.readLong());
                    i++;
                    break;
                case 6:
                    remember(file.readDouble());
                    i++;
                    break;
                case 8:
                    strings.add(file.readUnsignedShort());
                    break;
                default:
                    file.skipBytes(tag == 15 ? 3 : tag == 7 || tag == 16 || tag >= 19 ? 2 : 4);
            }
        }
        strings.forEach(index -> remember(words[index]));
    }
}
