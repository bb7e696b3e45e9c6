package sdcfarm;

import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.pitest.mutationtest.engine.MutationDetails;

/**
 * Finds the mutants that replace a returned constant by itself, such as "return true" by "return
 * true".
 *
 * <p>No test can kill one. PIT drops them too, but in its launcher, and only its engine is used
 * here.
 */
final class ReturnedConstants {
    private final ClassNode type = new ClassNode();

    ReturnedConstants(byte[] original) {
        new ClassReader(original).accept(type, ClassReader.EXPAND_FRAMES);
    }

    boolean isUnchangedBy(MutationDetails mutant) {
        if (!mutant.getMutator().contains(".returns.")) {
            return false;
        }
        // Where branches meet at the return, a frame stands before it, which is no constant.
        AbstractInsnNode value =
                methodOf(mutant).instructions.get(mutant.getInstructionIndex()).getPrevious();
        if (value instanceof MethodInsnNode) {
            MethodInsnNode call = (MethodInsnNode) value;
            if (call.name.equals("valueOf")
                    && call.owner.startsWith("java/lang/")
                    && !call.owner.endsWith("String")) {
                value = value.getPrevious();
            } else {
                boolean isEmpty =
                        call.owner.startsWith("java/util/")
                                && call.name.matches("empty(List|Set|Map)?");
                return isEmpty && mutant.getMutator().contains("Empty");
            }
        }
        int opcode = value.getOpcode();
        if (mutant.getMutator().contains("BooleanTrue")) {
            return opcode == Opcodes.ICONST_1;
        }
        if (mutant.getMutator().contains("NullReturn")) {
            return opcode == Opcodes.ACONST_NULL;
        }
        return opcode == Opcodes.ICONST_0
                || opcode == Opcodes.LCONST_0
                || opcode == Opcodes.FCONST_0
                || opcode == Opcodes.DCONST_0
                || value instanceof LdcInsnNode && "".equals(((LdcInsnNode) value).cst);
    }

    private MethodNode methodOf(MutationDetails mutant) {
        String descriptor = mutant.getId().getLocation().getMethodDesc();
        return type.methods.stream()
                .filter(
                        method ->
                                method.name.equals(mutant.getMethod())
                                        && method.desc.equals(descriptor))
                .findFirst()
                .get();
    }
}
