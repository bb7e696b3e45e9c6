package sdcfarm;

import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.IClassCoverage;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.analysis.ILine;
import org.jacoco.core.tools.ExecFileLoader;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Prints JaCoCo's counts for one class: its branches, those covered, and what became of each line.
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
        for (IClassCoverage type : builder.getClasses()) {
            System.out.println(type.getBranchCounter().getTotalCount());
            System.out.println(type.getBranchCounter().getCoveredCount());
            for (int number = type.getFirstLine(); number <= type.getLastLine(); number++) {
                ILine line = type.getLine(number);
                if (line.getStatus() != ICounter.EMPTY) {
                    boolean ran = line.getInstructionCounter().getCoveredCount() > 0;
                    boolean isWhole = line.getBranchCounter().getMissedCount() == 0;
                    System.out.println(number + (!ran ? ":missed" : isWhole ? ":whole" : ":partly"));
                }
            }
        }
    }
}
