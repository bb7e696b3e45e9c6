"""A small class, tests for it, and tools that speak the runtool protocol."""

import shlex

CLASS = "org.example.Counter"
SUBJECT = """package org.example;
public class Counter {
    interface Source { int next(); }
    private static int tickets;
    public static int ticket() {
        return ++tickets;
    }
    public static int sum(int n) {
        int total = 0;
        for (int i = 1; i <= n; i++) {
            total += i;
        }
        return total;
    }
    public static boolean isSmall(long n) {
        if (n < 10) {
            return true;
        }
        return false;
    }
    public static int twice(int n) {
        return n * 2;
    }
}
"""
HELPER = "package org.help; public class Three { public static int value() { return 3; } }"
SUM = "assertEquals(6, Counter.sum(3));"


def junit(name, imports="", **bodies):
    """A test class's source. A body may begin with the annotation's arguments, in brackets."""
    methods = []
    for method, body in bodies.items():
        arguments, _, code = body.partition(")") if body.startswith("(") else ("", "", body)
        methods.append(
            f"@Test{arguments and arguments + ')'} public void {method}() throws Exception {{ {code} }}"
        )
    head = f"package org.example; import org.junit.*; import static org.junit.Assert.*; {imports}"
    return "\n".join([head, f"public class {name} {{", *methods, "}"])


def writing(name, source):
    """Shell code that leaves a test class where a runtool should."""
    folder = "temp/testcases/org/example"
    return f"mkdir -p {folder}; printf %s {shlex.quote(source)} > {folder}/{name}.java"


def runtool(folder, generate="", prepare=""):
    """Write a tool's folder. The two pieces of shell code run before its first and its second READY."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [
        "#!/bin/sh",
        "read word; read src; read bin; read n",
        'while [ "$n" -gt 0 ]; do read entry; n=$((n - 1)); done; read m',
        *(prepare, "echo READY; read budget; read class", generate, "echo READY"),
    ]
    (folder / "runtool").write_text("\n".join(lines) + "\n")
    (folder / "runtool").chmod(0o755)
    return folder


def figures(**changes):
    """The competition's worked example, which scores 2.65."""
    return {
        **{
            "tests": 20,
            "test_classes": 4,
            "uncompilable": 1,
            "broken": 2,
            "budget_s": 30,
            "generation_s": 40,
        },
        **{"lines": 10, "lines_covered": 8, "branches": 10, "branches_covered": 6},
        **{"mutants": 10, "mutants_covered": 8, "mutants_killed": 5, "mutants_ignored": 0},
    } | changes
