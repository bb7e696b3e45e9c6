package sdcfarm;

import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.OfflineInstrumentationAccessGenerator;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.pitest.bytecode.analysis.ClassTree;
import org.pitest.classinfo.ClassByteArraySource;
import org.pitest.classinfo.ClassName;
import org.pitest.classpath.ClassPath;
import org.pitest.classpath.ClassPathByteArraySource;
import org.pitest.classpath.ClassloaderByteArraySource;
import org.pitest.mutationtest.build.InterceptorParameters;
import org.pitest.mutationtest.build.MutationInterceptor;
import org.pitest.mutationtest.build.MutationInterceptorFactory;
import org.pitest.mutationtest.config.ReportOptions;
import org.pitest.mutationtest.engine.Location;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.mutationtest.engine.gregor.GregorMutater;
import org.pitest.mutationtest.engine.gregor.config.Mutator;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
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

    /**
     * PIT's filters of assertions, logging, returned constants that stay the same, and code that
     * the compiler wrote. Its others drop mutants that the competition counts, as in loops.
     */
    private static final Set<String> FILTERS =
            Set.of(
                    "fassert",
                    "flogcall",
                    "fretequiv",
                    "fenum",
                    "feswitch",
                    "finull",
                    "fmrnull",
                    "frecord",
                    "fstrswitch",
                    "ftrywr");

    private static final List<String> LOGGING =
            List.of(
                    "java.util.logging",
                    "org.apache.commons.logging",
                    "org.apache.log4j",
                    "org.apache.logging.log4j",
                    "org.slf4j");

    public static void main(String[] args) throws Exception {
        Path folder = Paths.get(args[0]);
        byte[] original = Files.readAllBytes(folder.resolve("original.class"));
        Instrumenter jacoco = new Instrumenter(new OfflineInstrumentationAccessGenerator());
        Files.write(folder.resolve("instrumented.class"), jacoco.instrument(original, args[1]));

        List<File> entries = new ArrayList<>();
        for (String entry : Arrays.copyOfRange(args, 2, args.length)) {
            entries.add(new File(entry));
        }
        ClassPathByteArraySource subject = new ClassPathByteArraySource(new ClassPath(entries));
        ClassloaderByteArraySource jdk = ClassloaderByteArraySource.fromContext();
        ClassName target = ClassName.fromString(args[1]);
        // A jar may hold the class once for each JDK, and PIT would take the oldest.
        ClassByteArraySource source =
                name ->
                        ClassName.fromString(name).equals(target)
                                ? Optional.of(original)
                                : subject.getBytes(name).or(() -> jdk.getBytes(name));
        GregorMutater pit =
                new GregorMutater(
                        source,
                        method -> !method.getName().equals("<clinit>"),
                        Mutator.fromStrings(MUTATORS));
        List<MutationDetails> mutants = pit.findMutations(target);
        mutants.retainAll(new HashSet<>(filtered(mutants, pit, source, original)));
        Files.write(folder.resolve("control.class"), countingLoops(probed(original, mutants)));
        int number = 0;
        for (MutationDetails mutant : mutants) {
            byte[] mutated = pit.getMutation(mutant.getId()).getBytes();
            Files.write(folder.resolve(++number + ".class"), countingLoops(mutated));
            System.out.println(
                    String.join(
                            "\t",
                            "mutant",
                            "" + number,
                            "" + mutant.getLineNumber(),
                            mutant.getMethod(),
                            mutant.getMutator().replaceAll(".*\\.", ""),
                            mutant.getDescription().replaceAll("\\s", " ")));
        }
    }

    private static Collection<MutationDetails> filtered(
            List<MutationDetails> all, GregorMutater pit, ClassByteArraySource source, byte[] type) {
        ReportOptions options = new ReportOptions();
        options.setLoggingClasses(LOGGING);
        InterceptorParameters given = new InterceptorParameters(null, options, null, source, null, null);
        ClassTree tree = ClassTree.fromBytes(type);
        Collection<MutationDetails> left = new ArrayList<>(all);
        for (MutationInterceptorFactory kind : ServiceLoader.load(MutationInterceptorFactory.class)) {
            if (FILTERS.contains(kind.provides().name())) {
                MutationInterceptor filter = kind.createInterceptor(given);
                filter.begin(tree);
                left = filter.intercept(left, pit);
            }
        }
        return left;
    }

    /** The class, calling Reach.hit with a mutant's number before the instruction that it changes. */
    private static byte[] probed(byte[] original, List<MutationDetails> mutants) {
        ClassNode type = new ClassNode();
        new ClassReader(original).accept(type, ClassReader.EXPAND_FRAMES);
        for (MethodNode method : type.methods) {
            AbstractInsnNode[] code = method.instructions.toArray();
            Location here = Location.location(ClassName.fromString(type.name), method.name, method.desc);
            method.maxStack++;
            for (int i = 0; i < mutants.size(); i++) {
                if (mutants.get(i).getId().getLocation().equals(here)) {
                    AbstractInsnNode changed = code[mutants.get(i).getInstructionIndex()];
                    method.instructions.insertBefore(changed, new LdcInsnNode(i + 1));
                    method.instructions.insertBefore(
                            changed,
                            new MethodInsnNode(Opcodes.INVOKESTATIC, "sdcfarm/Reach", "hit", "(I)V"));
                }
            }
        }
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }

    /** The class, calling Loops at each method's start and before each backward jump. */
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
                                    public void visitCode() {
                                        super.visitCode();
                                        count("call");
                                    }

                                    @Override
                                    public void visitLabel(Label label) {
                                        passed.add(label);
                                        super.visitLabel(label);
                                    }

                                    @Override
                                    public void visitJumpInsn(int opcode, Label target) {
                                        if (passed.contains(target)) {
                                            count("turn");
                                        }
                                        super.visitJumpInsn(opcode, target);
                                    }

                                    private void count(String what) {
                                        super.visitMethodInsn(
                                                Opcodes.INVOKESTATIC, "sdcfarm/Loops", what, "()V", false);
                                    }
                                };
                            }
                        },
                        0);
        return writer.toByteArray();
    }
}
