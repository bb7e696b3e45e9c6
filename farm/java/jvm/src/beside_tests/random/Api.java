package sdcfarm.random;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The operations that a test in the class's own package can call. */
final class Api {
    private static final int MOST_NEIGHBOURS = 3000;

    private final List<Class<?>> neighbours = new ArrayList<>();
    private final Map<Class<?>, List<Operation>> declared = new HashMap<>();
    private final Map<Class<?>, List<Operation>> makers = new HashMap<>();

    /** The names are those of the classes in the same jar. */
    Api(Class<?> target, List<String> names) {
        names.sort(Comparator.comparing(name -> !Source.packageOf(name).equals(Source.home)));
        for (String name : names.subList(0, Math.min(MOST_NEIGHBOURS, names.size()))) {
            try {
                Class<?> type =
                        name.matches(".*\\$\\d.*")
                                ? null
                                : Class.forName(name, false, target.getClassLoader());
                if (type != null && Source.canName(type)) {
                    neighbours.add(type);
                }
            } catch (ClassNotFoundException | LinkageError needsAnAbsentLibrary) {
                continue;
            }
        }
    }

    /**
     * A class's own constructors, methods and constants, and the public methods that it inherits.
     */
    List<Operation> of(Class<?> type) {
        return declared.computeIfAbsent(type, Api::operationsOf);
    }

    /**
     * What makes an instance: constructors, constants and factories of the type, its subtypes and
     * its helpers.
     */
    List<Operation> makersOf(Class<?> type) {
        return makers.computeIfAbsent(
                type,
                wanted -> {
                    List<Operation> found = new ArrayList<>();
                    for (Class<?> owner :
                            neighbours.contains(wanted) ? neighbours : neighboursAnd(wanted)) {
                        boolean isRelated =
                                wanted.isAssignableFrom(owner)
                                        || owner.getEnclosingClass() == wanted
                                        || owner == wanted.getEnclosingClass()
                                        || owner.getName().equals(wanted.getName() + "s");
                        for (Operation operation :
                                isRelated ? of(owner) : new ArrayList<Operation>()) {
                            if (wanted.isAssignableFrom(operation.result)
                                    && !operation.inputs.contains(wanted)
                                    && !(operation.hasReceiver && wanted.isAssignableFrom(owner))) {
                                found.add(operation);
                            }
                        }
                    }
                    return found;
                });
    }

    /**
     * The JDK's classes are left to Literals: the others could reach files, sockets and threads.
     */
    private List<Class<?>> neighboursAnd(Class<?> type) {
        List<Class<?>> owners = new ArrayList<>(neighbours);
        if (type.getClassLoader() != null && !type.isArray() && Source.canName(type)) {
            owners.add(type);
        }
        return owners;
    }

    private static List<Operation> operationsOf(Class<?> type) {
        List<Member> members = new ArrayList<>();
        try {
            boolean isInner = type.isMemberClass() && !Modifier.isStatic(type.getModifiers());
            if (!Modifier.isAbstract(type.getModifiers()) && !isInner && !type.isEnum()) {
                members.addAll(Arrays.asList(type.getDeclaredConstructors()));
            }
            members.addAll(Arrays.asList(type.getDeclaredMethods()));
            members.addAll(Arrays.asList(type.getDeclaredFields()));
            for (Method method : type.getMethods()) {
                Class<?> from = method.getDeclaringClass();
                if (from != type
                        && from.getClassLoader() != null
                        && !Modifier.isStatic(method.getModifiers())
                        && members.stream()
                                .noneMatch(member -> member.getName().equals(method.getName()))) {
                    members.add(method);
                }
            }
        } catch (LinkageError needsAnAbsentLibrary) {
            members.removeIf(
                    member -> !(member instanceof Constructor || member instanceof Method));
        }
        members.sort(
                Comparator.comparing(
                        Object::toString)); // Reflection's order differs from run to run.
        List<Operation> operations = new ArrayList<>();
        for (Member member : members) {
            boolean isUsable =
                    !member.isSynthetic()
                            && Source.isOpen(member.getModifiers(), member.getDeclaringClass())
                            && !(member instanceof Field
                                    && !Modifier.isStatic(member.getModifiers()));
            try {
                Operation operation = isUsable ? new Operation(type, member) : null;
                if (operation != null && operation.inputs.stream().allMatch(Source::canName)) {
                    operations.add(operation);
                }
            } catch (RuntimeException | LinkageError closedToReflection) {
                continue;
            }
        }
        return operations;
    }
}
