"""What a file with `track: java` holds: tools × classes × budgets × repetitions."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, field_validator, model_validator

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import MAX_RUNS, BaseCampaign, Name, Repetitions
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.checking import checked
from farm.engine.campaign.paths import Convert, relative_to
from farm.engine.campaign.runs import RunKey
from farm.engine.campaign.section import Deadline, Section, normal_key
from farm.java.benchmarks_list import read_benchmarks
from farm.java.jvm.jdk import OLDEST, find_jdk
from farm.java.jvm.maven import Coordinates
from farm.java.jvm.toolkit import label

BUILT_IN = ("random", "evosuite")
# Stands for a tool of which only the tests are left, as after an import.
STORED = "stored"
EVOSUITE_JDK = 8


def parse_class_name(text: str) -> str:
    """Check a class's full name. A nested class is `Outer$Inner`."""
    if not re.fullmatch(r"[\w$]+(\.[\w$]+)*", text.strip()):
        raise InputError(f"'{text}' is not a class's full name, such as org.example.Parser.")
    return text.strip()


_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
ClassName = Annotated[str, AfterValidator(parse_class_name)]
Size = Annotated[ByteSize, Field(ge=10**6)]


class Libraries(Section):
    """Jars by their Maven coordinates, and jars or class folders by their paths. Paths come first."""

    maven: Annotated[list[Coordinates], _ONE_OR_MORE] = Field(default_factory=list)
    """Coordinates, which bring their dependencies."""
    classpath: Annotated[list[str], _ONE_OR_MORE] = Field(default_factory=list)
    """Jars and class folders, which come first."""

    def with_paths(self, convert: Convert) -> Self:
        """With its paths converted."""
        return self.replacing(classpath=list(map(convert, self.classpath)))


class Subject(Libraries):
    """A library, and the classes of it that are tested. A `runtool` and the report use its `sources`."""

    classes: Annotated[list[ClassName], _ONE_OR_MORE] = Field(min_length=1)
    """The classes under test."""
    sources: str | None = None
    """The source folder, for a runtool and the report."""

    @field_validator("classes")
    @classmethod
    def _each_once(cls, classes: list[str]) -> list[str]:
        if len(set(classes)) < len(classes):
            raise InputError(f"{next(name for name in classes if classes.count(name) > 1)} is given twice.")
        return classes

    def with_paths(self, convert: Convert) -> Self:
        return super().with_paths(convert).replacing(sources=self.sources and convert(self.sources))


class JavaTool(Section):
    """A built-in tool with its further `args`, or the folder of a `runtool`.

    Where a runtool's tests are assessed again, `kept_jars` takes its folder's place.
    """

    shorthand: ClassVar = "builtin"

    builtin: str | None = None
    """`random` or `evosuite`. The name alone will do for the whole mapping."""
    runtool: str | None = None
    """The folder of a `runtool`."""
    jar: str | None = None
    """EvoSuite's, in place of Maven's."""
    kept_jars: str | None = None
    args: Annotated[list[str], _ONE_OR_MORE] = Field(default_factory=list)
    """For a built-in tool."""

    @field_validator("builtin")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is not None and (name := name.strip().lower()) not in (*BUILT_IN, STORED):
            raise InputError(
                f"Unknown tool '{name}'. {suggest(name, BUILT_IN)} Your own is {{runtool: FOLDER}}."
            )
        return name

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.builtin) == bool(self.runtool):
            raise InputError("Give either `builtin` or `runtool`.")
        if self.jar and self.builtin != "evosuite":
            raise InputError("`jar` is for `builtin: evosuite`.")
        if self.args and self.runtool:
            raise InputError("A runtool is started without arguments; leave out `args`.")
        return self

    def with_paths(self, convert: Convert) -> Self:
        """With its paths converted."""
        return self.replacing(**{key: convert(path) for key, path in self.paths().items()})

    def paths(self) -> dict[str, str]:
        """Its files and folders, by their keys."""
        return {key: path for key in ("runtool", "jar", "kept_jars") if (path := getattr(self, key))}


class JavaSetup(Section):
    """What a tool gets for one class."""

    budget: Deadline = 30.0
    """Seconds. A tool is stopped at twice this, and the files that it has written are assessed."""
    repetitions: Repetitions = 1
    """Runs for each tool and class."""
    cores: int = Field(1, ge=1)
    """Reserved on Ray, and in a sandbox the limit. JVMs size their threads by it."""
    memory: Size = ByteSize(2 * 2**30)
    """Reserved on Ray; a tool is stopped above it. Kex has needed 13 GB."""
    disk: Size = ByteSize(2 * 2**30)
    """A tool is stopped above it."""
    preparation_timeout: Deadline = 600.0
    """Seconds for a runtool's first `READY`, which aren't scored."""

    @field_validator("budget")
    @classmethod
    def _whole_seconds(cls, seconds: float) -> float:
        if not seconds.is_integer():
            raise InputError(f"Tools are told their budget in whole seconds; it is {seconds:g} s.")
        return seconds


class Assessing(Libraries):
    """How tests are judged. Its libraries stand ahead of the subject's, and the tools don't see them."""

    test_timeout: Deadline = 5.0
    """Seconds on a mutant for a test without a timeout of its own; twice that on the original."""
    mutation_timeout: Deadline = 1800.0
    """Seconds for a suite's mutants. Those left over count nowhere."""


class Cell(NamedTuple):
    """One class under one setup. Its `name` is the `setup` of a run's key."""

    setup: str
    subject: str
    class_name: str

    @property
    def name(self) -> str:
        return "/".join(self)


class JavaCampaign(BaseCampaign):
    """Tools × classes × setups × repetitions, on one JDK."""

    track: str = "java"
    tools: dict[Name, JavaTool] = Field(min_length=1)
    subjects: dict[Name, Subject]
    # Holds `subjects: PATH` until `anchored` knows where to read it.
    benchmarks_list: str | None = None
    setups: dict[Name, JavaSetup] = Field({"default": JavaSetup()}, min_length=1)
    java: int | None = Field(None, ge=OLDEST)
    """The JDK of tools and tests; by default the machine's, or 8 with `evosuite`."""
    assessment: Assessing = Assessing()
    """How suites are judged, and further libraries for the tests, ahead of the subject's."""

    @model_validator(mode="before")
    @classmethod
    def _take_list(cls, given: Any) -> Any:
        for key, value in given.items() if isinstance(given, dict) else ():
            if normal_key(key) == "subjects" and isinstance(value, str):
                return given | {key: {}, "benchmarks_list": value}
        return given

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        classes = sum(len(subject.classes) for subject in self.subjects.values())
        count = len(self.tools) * classes * sum(setup.repetitions for setup in self.setups.values())
        if count > MAX_RUNS:
            raise InputError(f"The campaign has {count} runs; the limit is {MAX_RUNS}.")
        if bool(classes) == bool(self.benchmarks_list):
            raise InputError("`subjects` takes one subject or more, or the path of a benchmarks.list.")
        if slashed := [name for name in self.setups if "/" in name]:
            raise InputError(f"The name of setup '{slashed[0]}' may have no '/'.")
        return self

    @property
    def java_wanted(self) -> int | None:
        """The JDK that the file names or EvoSuite needs; None is the machine's own."""
        has_evosuite = any(tool.builtin == "evosuite" and not tool.jar for tool in self.tools.values())
        return self.java or (EVOSUITE_JDK if has_evosuite else None)

    @property
    def simulator_label(self) -> str:
        return label(self.java_wanted or find_jdk().version)

    def cells(self) -> list[Cell]:
        """Every class under every setup."""
        return [
            Cell(setup, name, class_name)
            for setup in self.setups
            for name, subject in self.subjects.items()
            for class_name in subject.classes
        ]

    def cell(self, name: str) -> Cell:
        """The cell that a run's key names as its setup."""
        setup, _, rest = name.partition("/")
        subject, _, class_name = rest.rpartition("/")
        return Cell(setup, subject, class_name)

    def runs(self) -> list[RunKey]:
        keys = [
            RunKey(tool, cell.name, repetition)
            for cell in self.cells()
            for tool in self.tools
            for repetition in range(1, self.setups[cell.setup].repetitions + 1)
        ]
        return sorted(keys, key=lambda key: key.repetition)

    def budget_of(self, setup: str) -> Budget:
        """A tool is stopped at twice its budget."""
        return Budget("wall", 2 * self.setups[self.cell(setup).setup].budget)

    @property
    def longest_stage_s(self) -> float:
        generating = (setup.preparation_timeout + 2 * setup.budget for setup in self.setups.values())
        return max(self.assessment.mutation_timeout, *generating)

    def anchored(self, folder: Path) -> Self:
        campaign = super().anchored(folder)
        if not self.benchmarks_list:
            return campaign
        path = Path(relative_to(folder)(self.benchmarks_list))
        subjects = {
            name: checked(Subject, values, f"{path}: {name}").with_paths(relative_to(path.parent))
            for name, values in read_benchmarks(path).items()
        }
        return checked(
            type(self), dict(campaign) | {"subjects": subjects, "benchmarks_list": None}, str(path)
        )

    def needed_files(self) -> list[str]:
        paths = [path for tool in self.tools.values() for path in tool.paths().values()]
        for libraries in (*self.subjects.values(), self.assessment):
            paths += libraries.classpath
        # The competition's lists name source folders that its tools never open, and that may not be there.
        paths += [s.sources for s in self.subjects.values() if s.sources and Path(s.sources).exists()]
        return list(dict.fromkeys(paths))

    def with_paths(self, convert: Convert) -> Self:
        return self.replacing(
            tools={name: tool.with_paths(convert) for name, tool in self.tools.items()},
            subjects={name: subject.with_paths(convert) for name, subject in self.subjects.items()},
            assessment=self.assessment.with_paths(convert),
        )

    def comparable(self) -> dict[str, Any]:
        # What lies at a path is compared by the digests of `check`.
        return {
            "seed": self.seed,
            "java": self.java_wanted,
            "subjects": {name: (subject.maven, subject.classes) for name, subject in self.subjects.items()},
            "assessment": self.assessment.model_dump(exclude={"classpath"}),
            "tools": {name: (tool.builtin, tool.args) for name, tool in self.tools.items()},
            "setups": {
                name: setup.model_dump(exclude={"repetitions"}) for name, setup in self.setups.items()
            },
        }
