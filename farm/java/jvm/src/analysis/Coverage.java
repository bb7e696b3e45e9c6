package sdcfarm;

import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.tools.ExecFileLoader;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Prints JaCoCo's counts for one class: lines, those covered, branches, those covered, and each
 * covered line.
 *
 * <p>Arguments: the class file, and a file of execution data.
 */
public final class Coverage {
    public static void main(String[] args) throws Exception {
        ExecFileLoader executed = new ExecFileLoader();
        executed.load(new File(args[1]));
        CoverageBuilder builder = new CoverageBuilder();
        new Analyzer(executed.getExecutionDataStore(), builder)
                .analyzeClass(Files.readAllBytes(Paths.get(args[0])), "");
        if (builder.getClasses().isEmpty()) {
            System.out.println("0 0 0 0");
        }
        for (IClassCoverage type : builder.getClasses()) {
            System.out.println(type.getLineCounter().getTotalCount());
            System.out.println(type.getLineCounter().getCoveredCount());
            System.out.println(type.getBranchCounter().getTotalCount());
            System.out.println(type.getBranchCounter().getCoveredCount());
            for (int line = type.getFirstLine(); line <= type.getLastLine(); line++) {
                if (type.getLine(line).getInstructionCounter().getCoveredCount() > 0) {
                    System.out.println(line);
                }
            }
        }
    }
}
