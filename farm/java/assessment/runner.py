"""Running a compiled suite many times in few JVMs, so that a test which ends its JVM costs only itself."""

import base64
import binascii
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from farm.core.errors import FarmError
from farm.java.assessment.bench import Bench, Program, as_text
from farm.java.jvm.confinement import Stopped
from farm.java.suite import Files, write_files

Mode = Literal["all", "cover", "try_cover", "kill"]

_NO_LOOP_LIMIT = 2**62
# For what is outside any test, where frameworks start and large classes load.
_OUTSIDE_TESTS_S = 15.0
# Time is sampled, and the JVM's compiler and collector have their part in it.
_GRACE_S = 0.3
_SUITE_S = 600.0
_CUT_SHORT_S = 1.5
# Once a mutant is killed, the rest of its run gets about as long as a new JVM takes, within these.
_AFTER_KILL_S = (1.0, 4.0)
# SuiteRunner.java's exit code.
_OUT_OF_MEMORY = 86
_UNVERIFIED = ("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote")


class Failure(NamedTuple):
    """Why a test failed. If it was `fatal`, its JVM ended."""

    cause: str
    message: str
    fatal: bool = False


@dataclass
class SuiteRun:
    """What one run of a suite gave. A test goes by `CLASS#METHOD`; a failure outside any test by `CLASS`.

    `class_of` has the class that leads to each test that JUnit found, and `calls` how often it was called or
    skipped, as with parameters. `seconds` has those that ran, in order. `reached` has the mutants
    that a test or class executes, and under "" those that a static initialiser does.
    """

    failures: dict[str, Failure] = field(default_factory=dict)
    class_of: dict[str, str] = field(default_factory=dict)
    calls: Counter[str] = field(default_factory=Counter)
    failed_calls: set[tuple[str, int]] = field(default_factory=set)
    seconds: dict[str, float] = field(default_factory=dict)
    reached: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    coverage: list[bytes] = field(default_factory=list)
    most_turns: int = 0
    own_s: float = 0.0


class SuiteRunner:
    """Keeps one JVM for a suite, and replaces it when a test has ended it or left something behind.

    With `reuse` off, every run gets a new one. Without `verify` it doesn't check each class as it loads,
    which is for a suite that has run before: every run loads its classes anew.
    """

    def __init__(self, bench: Bench, compiled: Files, reuse: bool = True, verify: bool = True) -> None:
        self._bench, self._reuse, self._verify = bench, reuse, verify
        self._folder = write_files(compiled, bench.scratch / "classes")
        self._jvm: Program | None = None
        self._classes = sorted(
            name.removesuffix(".class").replace("/", ".")
            for name in compiled
            if name.endswith(".class")
            and not re.search(r"_scaffolding|\$\d|\s|-", name)
            and re.sub(r"(\$.*)?\.class$", ".java", name) not in bench.project.helpers
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.end_jvm()

    def run(
        self,
        variant: str | int,
        mode: Mode,
        test_s: float,
        skip: Collection[str] = (),
        max_turns: int = _NO_LOOP_LIMIT,
        endless: Collection[str] = (),
        only: Mapping[str, str] | None = None,
    ) -> SuiteRun:
        """Run the tests on a variant of the class: all of them, or to `kill` only until one fails.

        A test has `test_s`, or its own timeout; those known to be `endless` are cut short. `only` has the
        tests to run, if not all, each with its class. `try_cover` cuts every test short, and gives up with a
        fatal failure as soon as the JVM stops.
        """
        result, done, suspects = SuiteRun(), set(skip), set[str]()
        file = self._bench.target.variant(variant)
        wanted = sorted(set(only.values())) if only else self._classes
        while classes := [name for name in wanted if name not in done]:
            if result.own_s > _SUITE_S:
                late = Failure("timeout", f"The suite took over {_SUITE_S:g} s.", True)
                result.failures |= dict.fromkeys(classes, late)
                break
            self._jvm = jvm = self._jvm or self._start()
            named = ["only", *only.keys() - done] if only else ["skip", *done]
            jvm.request(mode, file, max_turns, " ".join(classes), *named)
            watch = _Watch(jvm, result, test_s, endless, mode)
            try:
                is_clean = watch.follow()
            except Stopped as stop:
                self.end_jvm()
                if mode == "kill" and result.failures:
                    break
                place, failure = watch.blame(stop)
                if mode == "try_cover":
                    result.failures[place] = failure
                    break
                done |= watch.finished - {place}
                # An earlier test's leftovers may be the cause, or something outside: it gets a new JVM first.
                if place not in suspects and (failure.cause != "timeout" or not place):
                    suspects.add(place)
                    result.calls.pop(place, None)
                elif not place:
                    raise FarmError(f"The tests' JVM stopped ({stop}). {jvm.process.log[-1000:]}") from None
                else:
                    result.failures[place] = failure
                    result.failed_calls.add((place, result.calls[place]))
                    done.add(place)
                if mode == "kill" and result.failures:
                    break
                continue
            if not (is_clean and self._reuse and jvm.clear_files()):
                self.end_jvm()
            break
        return result

    def _start(self) -> Program:
        bench = self._bench
        # JDK 8 keeps here what Mockito and EvoSuite attach their agents with.
        attach = [jar for jar in [bench.jdk.home / "lib" / "tools.jar"] if jar.exists()]
        options = [
            *bench.internals("--add-opens"),
            *("-Djacoco-agent.output=none", "-Djdk.attach.allowAttachSelf=true"),
            *([] if self._verify else _UNVERIFIED),
            "-XX:MetaspaceSize=128m",  # Or every few class loaders cost a full collection.
        ]
        classpath = [self._folder, *bench.project.resources, *bench.classpath, *attach]
        return Program(bench, classpath, *options, "sdcfarm.SuiteRunner", bench.target.name, with_data=True)

    def end_jvm(self) -> None:
        """The next run gets a new one."""
        if self._jvm:
            self._jvm.close()
        self._jvm = None


class _Watch:
    """Follows a JVM through one request, keeping the time of the test that it is in."""

    def __init__(
        self, jvm: Program, result: SuiteRun, test_s: float, endless: Collection[str], mode: Mode
    ) -> None:
        self._jvm, self._result, self._test_s, self._endless = jvm, result, test_s, endless
        self.place = self._class = self._last_test = ""
        self.finished: set[str] = set()
        self._began_s = self._deadline = 0.0
        self._mode, self._last_deadline = mode, math.inf
        self._allow(_OUTSIDE_TESTS_S)
        result.coverage.append(b"")

    def follow(self) -> bool:
        """Until the request is done. Returns whether the JVM can take another."""
        first_s = self._jvm.process.own_s
        try:
            while (words := self._jvm.receive(self._deadline))[0] != "done":
                with suppress(ValueError, binascii.Error):  # A test may write into a message.
                    self._take(words)
            return words[1:] == ["clean"]
        finally:
            self._result.own_s += self._jvm.process.own_s - first_s

    def blame(self, stop: Stopped) -> tuple[str, Failure]:
        """The test or class in which the JVM stopped, if any, and why it did."""
        if self._jvm.process.returncode == _OUT_OF_MEMORY:  # JUnit may have ended the test by then.
            return self._last_test, Failure("out_of_memory", "It filled the memory.", True)
        message = "It took too long." if stop.reason == "timeout" else f"Its JVM stopped: {stop}."
        return self.place, Failure(stop.reason, message, True)

    def _take(self, words: list[str]) -> None:
        result = self._result
        match words:
            case ["class", name]:
                self.finished |= {self._class} - {""}
                self.place = self._class = self._last_test = name
                self._allow(max(self._test_s, _OUTSIDE_TESTS_S))
            case ["found", test]:
                result.class_of.setdefault(test, self._class)
            case ["skipped", test]:
                result.calls[test] += 1
                self.finished.add(test)
            case ["reached", place, here, for_good]:
                result.reached[place].update(map(int, here.split()))
                result.reached[""].update(map(int, for_good.split()))
            case ["start", test]:
                result.class_of.setdefault(test, self._class)
                result.calls[test] += 1
                result.seconds.setdefault(test, 0.0)
                self.place = self._last_test = test
                self._began_s = self._jvm.process.own_s
                self._allow(self._test_s)
            case ["limit", millis]:
                self._allow(min(int(millis) / 1000 or self._test_s, _SUITE_S))
            case ["fail", test, cause, message]:
                result.failures.setdefault(test, Failure(cause, as_text(message)))
                result.failed_calls.add((test, result.calls[test]))
                if self._mode == "kill":
                    least_s, most_s = _AFTER_KILL_S
                    grace_s = min(max(least_s, 1.5 * self._jvm.first_test_s), most_s)
                    self._last_deadline = self._jvm.process.own_s + grace_s
            case ["covered", data]:
                result.coverage[-1] = base64.b64decode(data)
            case ["turns", turns]:
                result.most_turns = max(result.most_turns, int(turns))
            case ["end"]:
                self._jvm.first_test_s = self._jvm.first_test_s or self._jvm.process.own_s
                took_s = self._jvm.process.own_s - self._began_s
                result.seconds[self.place] = max(took_s, result.seconds.get(self.place, 0.0))
                self.finished.add(self.place)
                self.place = self._class
                self._allow(max(self._test_s, _OUTSIDE_TESTS_S))

    def _allow(self, seconds: float) -> None:
        is_cut_short = self.place in self._endless or (self._mode == "try_cover" and "#" in self.place)
        at_most = _CUT_SHORT_S if is_cut_short else math.inf
        self._deadline = min(self._jvm.process.own_s + min(seconds, at_most) + _GRACE_S, self._last_deadline)
