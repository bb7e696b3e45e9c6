import time

from farm.operations.monitoring.terminal import ProgressDisplay, print_status

NAME = "[bold]x[/nothing]\x1b[2J"


def test_status_shows_names_as_text_and_the_machine_in_trouble(pretend, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    pretend.open(name=NAME, tools=["a", NAME]).test("fail")
    pretend.tick(states={"gpu-7": ["lost"]})
    pretend.monitor.error(NAME)
    print_status(pretend.monitor.status())

    shown = capsys.readouterr().out
    assert shown.startswith("Needs attention")
    assert "gpu-7: of 1 simulator, 1 lost\n  Mend the cause" in shown
    assert shown.count("[bold]x[/nothing]") == 3
    assert "\x1b" not in shown


def test_off_a_terminal_lines_are_plain_and_rare(pretend, capsys, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: pretend.now)
    pretend.open(budget="600 tests")
    with ProgressDisplay("j") as display:
        for _ in range(600):
            pretend.test()
            pretend.tick(states={"n1": ["busy", "lost"]})
            display.update(pretend.monitor.status())

    shown = capsys.readouterr()
    assert (shown.out, shown.err.count("simulators, 1 lost"), "\x1b" in shown.err) == ("", 1, False)
    assert 10 <= shown.err.count("  a: ") <= 20


def test_on_a_terminal_many_tools_fit_the_screen(pretend, capsys, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "FORCE_COLOR": "1", "TERM": "xterm", "LINES": "24"}.items():
        monkeypatch.setenv(name, value)
    pretend.open(tools=[f"t{i}" for i in range(100)])
    with ProgressDisplay("j") as display:
        display.update(pretend.monitor.status())

    assert "and 88 more" in capsys.readouterr().err
