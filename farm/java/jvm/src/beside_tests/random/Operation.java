package sdcfarm.random;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A constructor, a method or a static field. A method's receiver is its first input. */
final class Operation {
    final Member member;
    final Class<?> owner;
    final List<Class<?>> inputs = new ArrayList<>();
    final List<Type> genericInputs = new ArrayList<>();
    final Class<?> result;
    final boolean hasReceiver;

    /** How often it has hung or filled the memory. */
    int mishaps;

    Operation(Class<?> owner, Member member) {
        this.member = member;
        this.owner = owner;
        hasReceiver = member instanceof Method && !Modifier.isStatic(member.getModifiers());
        if (hasReceiver) {
            inputs.add(owner);
            genericInputs.add(owner);
        }
        if (member instanceof Executable) {
            Class<?>[] erased = ((Executable) member).getParameterTypes();
            Type[] generic = ((Executable) member).getGenericParameterTypes();
            inputs.addAll(Arrays.asList(erased));
            genericInputs.addAll(Arrays.asList(generic.length == erased.length ? generic : erased));
        }
        result =
                member instanceof Method
                        ? ((Method) member).getReturnType()
                        : member instanceof Field ? ((Field) member).getType() : owner;
        if (!Modifier.isPublic(member.getModifiers() & member.getDeclaringClass().getModifiers())) {
            ((AccessibleObject) member).setAccessible(true);
        }
    }

    Object apply(Object[] values) throws Throwable {
        try {
            if (member instanceof Field) {
                return ((Field) member).get(null);
            }
            if (member instanceof Constructor) {
                return ((Constructor<?>) member).newInstance(values);
            }
            return hasReceiver
                    ? ((Method) member)
                            .invoke(values[0], Arrays.copyOfRange(values, 1, values.length))
                    : ((Method) member).invoke(null, values);
        } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
        } catch (ReflectiveOperationException | RuntimeException misfit) {
            throw new LinkageError("the call itself failed", misfit);
        }
    }

    String code(List<String> values) {
        String arguments =
                "(" + String.join(", ", values.subList(hasReceiver ? 1 : 0, values.size())) + ")";
        if (member instanceof Constructor) {
            return "new " + Source.name(owner) + arguments;
        }
        String receiver =
                !hasReceiver
                        ? Source.name(owner)
                        : values.get(0).matches("\\w+") ? values.get(0) : "(" + values.get(0) + ")";
        return receiver + "." + member.getName() + (member instanceof Field ? "" : arguments);
    }
}
