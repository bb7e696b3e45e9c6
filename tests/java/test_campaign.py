import pytest

from farm.core.errors import InputError
from farm.engine.planning.loading import load_any_campaign
from farm.java.jvm import jdk, maven

LIST = """{
  GUAVA-1={
    src=/var/guava/src
    bin=build/my classes
    classpath=(/var/a.jar, "/var/b.jar")
    classes=(
      a.One,
      a.Two
    )
  }
  SEATA-2={ bin=/b; classes=(b.Three); }
}
"""
CAMPAIGN = {
    "track": "java",
    "tools": {"r": "random"},
    "subjects": {"s": {"maven": "g:a:1", "classes": "a.B"}},
}


def listed(folder, text, encoding="utf-8"):
    (folder / "benchmarks.list").write_text(text, encoding, newline="")
    (folder / "c.yaml").write_text("track: java\ntools: {r: random}\nsubjects: benchmarks.list\n")
    return load_any_campaign(folder / "c.yaml")


def test_runs_are_tools_by_classes_by_budgets_by_repetitions():
    campaign = load_any_campaign(
        CAMPAIGN
        | {"tools": {"r": "random", "e": "evosuite"}, "subjects": {"x/y": {"classes": ["a.B", "a.C"]}}}
        | {"setups": {"short": {"budget": "30s", "repetitions": 2}, "long": {"budget": "2m"}}}
    )
    assert len({campaign.seed_of(key) for key in campaign.runs()}) == 12
    assert {campaign.cell(key.setup) for key in campaign.runs()} == set(campaign.cells())
    assert campaign.java_wanted == 8


@pytest.mark.parametrize(
    ("text", "encoding"), [(LIST, "utf-8"), ("SBST 2021\n" + LIST.replace("\n", "\r\n"), "utf-16")]
)
def test_subjects_come_from_a_benchmarks_list(tmp_path, text, encoding):
    subjects = listed(tmp_path, text, encoding).subjects
    assert subjects["GUAVA-1"].classpath == [str(tmp_path / "build/my classes"), "/var/a.jar", "/var/b.jar"]
    assert [subject.classes for subject in subjects.values()] == [["a.One", "a.Two"], ["b.Three"]]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (LIST.replace("src=", "scr="), "line 3: unknown key 'scr'. Did you mean 'src'"),
        (LIST.replace("SEATA-2", "GUAVA-1"), "line 11: 'GUAVA-1' is given twice"),
        (LIST.replace("bin=/b;", ""), "line 11: SEATA-2 lacks 'bin'"),
        (LIST[:-3], "found the end"),
    ],
)
def test_a_bad_list_names_its_line(tmp_path, text, error):
    with pytest.raises(InputError, match=error):
        listed(tmp_path, text)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"tools": {"r": "evosuit"}}, "Did you mean 'evosuite'"),
        ({"subjects": {}}, "one subject or more"),
        ({"subjects": {"s": {"maven": "g:a:1</version>", "classes": "a.B"}}}, "GROUP:ARTIFACT:VERSION"),
        ({"subjects": {"s": {"classes": "../B"}}}, "not a class's full name"),
        ({"setups": {"s": {"budget": "1.5s"}}}, "whole seconds"),
    ],
)
def test_a_bad_campaign_is_refused(changes, error):
    with pytest.raises(InputError, match=error):
        load_any_campaign(CAMPAIGN | changes)


def test_a_missing_jdk_or_maven_is_one_line_that_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(InputError, match=r"^This needs JDK 99: install it.*JAVA99_HOME\.$"):
        jdk.find_jdk(99)
    with pytest.raises(InputError, match=r"^This needs Maven: install it.*$"):
        maven.resolve(["g:a:1"])
