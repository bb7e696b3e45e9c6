package sdcfarm;

import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.OfflineInstrumentationAccessGenerator;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.pitest.classinfo.ClassName;
import org.pitest.classpath.ClassPath;
import org.pitest.classpath.ClassPathByteArraySource;
import org.pitest.classpath.ClassloaderByteArraySource;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.mutationtest.engine.gregor.GregorMutater;
import org.pitest.mutationtest.engine.gregor.MethodInfo;
import org.pitest.mutationtest.engine.gregor.config.Mutator;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes the variants of a class that an assessment runs, and prints a line for each of PIT's
 * mutants.
 *
 * <p>Arguments: a folder that holds original.class, the class's name, and its classpath's entries.
 */
public final class Variants {
    /** Named one by one, since PIT's defaults change between releases. */
    private static final List<String> MUTATORS =
            Arrays.asList(
                    "CONDITIONALS_BOUNDARY",
                    "NEGATE_CONDITIONALS",
                    "MATH",
                    "INCREMENTS",
                    "INVERT_NEGS",
                    "VOID_METHOD_CALLS",
                    "EMPTY_RETURNS",
                    "FALSE_RETURNS",
                    "TRUE_RETURNS",
                    "NULL_RETURNS",
                    "PRIMITIVE_RETURNS");

    public static void main(String[] args) throws Exception {
        Path folder = Paths.get(args[0]);
        byte[] original = Files.readAllBytes(folder.resolve("original.class"));
        Instrumenter jacoco = new Instrumenter(new OfflineInstrumentationAccessGenerator());
        Files.write(folder.resolve("instrumented.class"), jacoco.instrument(original, args[1]));
        Files.write(folder.resolve("control.class"), countingLoops(original));

        List<File> entries = new ArrayList<>();
        for (String entry : Arrays.copyOfRange(args, 2, args.length)) {
            entries.add(new File(entry));
        }
        ClassPathByteArraySource subject = new ClassPathByteArraySource(new ClassPath(entries));
        ClassloaderByteArraySource jdk = ClassloaderByteArraySource.fromContext();
        GregorMutater pit =
                new GregorMutater(
                        name -> subject.getBytes(name).or(() -> jdk.getBytes(name)),
                        method ->
                                !method.getName().equals("<clinit>")
                                        && !isMadeForEnum(method, original),
                        Mutator.fromStrings(MUTATORS));
        ReturnedConstants returns = new ReturnedConstants(original);
        int number = 0;
        for (MutationDetails mutant : pit.findMutations(ClassName.fromString(args[1]))) {
            if (!returns.isUnchangedBy(mutant)) {
                byte[] mutated = pit.getMutation(mutant.getId()).getBytes();
                Files.write(folder.resolve(++number + ".class"), countingLoops(mutated));
                String mutator =
                        mutant.getMutator().substring(mutant.getMutator().lastIndexOf('.') + 1);
                System.out.println(
                        String.join(
                                "\t",
                                "mutant",
                                "" + number,
                                "" + mutant.getLineNumber(),
                                mutant.getMethod(),
                                mutator,
                                mutant.getDescription().replaceAll("\\s", " ")));
            }
        }
    }

    private static boolean isMadeForEnum(MethodInfo method, byte[] owner) {
        String signature = method.getName() + method.getMethodDescriptor();
        return (signature.startsWith("values()")
                        || signature.startsWith("valueOf(Ljava/lang/String;)"))
                && (new ClassReader(owner).getAccess() & Opcodes.ACC_ENUM) != 0;
    }

    /** The class, calling Loops.turn before each backward jump. */
    private static byte[] countingLoops(byte[] bytes) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(bytes)
                .accept(
                        new ClassVisitor(Opcodes.ASM9, writer) {
                            @Override
                            public MethodVisitor visitMethod(
                                    int access,
                                    String name,
                                    String type,
                                    String generic,
                                    String[] thrown) {
                                Set<Label> passed = new HashSet<>();
                                return new MethodVisitor(
                                        Opcodes.ASM9,
                                        super.visitMethod(access, name, type, generic, thrown)) {
                                    @Override
                                    public void visitLabel(Label label) {
                                        passed.add(label);
                                        super.visitLabel(label);
                                    }

                                    @Override
                                    public void visitJumpInsn(int opcode, Label target) {
                                        if (passed.contains(target)) {
                                            super.visitMethodInsn(
                                                    Opcodes.INVOKESTATIC,
                                                    "sdcfarm/Loops",
                                                    "turn",
                                                    "()V",
                                                    false);
                                        }
                                        super.visitJumpInsn(opcode, target);
                                    }
                                };
                            }
                        },
                        0);
        return writer.toByteArray();
    }
}
