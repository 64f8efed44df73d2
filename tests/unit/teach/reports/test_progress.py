from kernellab.teach.reports import progress


def test_without_a_terminal_a_line_names_the_pending_students(monkeypatch, capsys):
    with progress.GradingProgress(10) as display:
        display.update(["ada", "bo"])
        assert capsys.readouterr().err == ""
        monkeypatch.setattr(progress, "LOG_INTERVAL_SECONDS", 0)
        display.update(["ada", "b\x1bo", "cy", "di"])
    assert capsys.readouterr().err == "6 of 10 graded; waiting for ada, b?o, cy, …\n"
