from experiments.reporting.progress_bar import ProgressBar


def test_a_notebook_shows_nothing_of_an_earlier_line(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")  # as Jupyter's kernel does
    monkeypatch.setenv("TERM", "xterm-color")
    bar = ProgressBar()
    for due, done in [(3, 0), (0, 1), (0, 2)]:
        bar(due, done)
        bar.bar.refresh()
    bar.close()
    lines = capsys.readouterr().err.partition("\n")[0].split("\r")
    assert "3/3" in lines[-1]
    assert len(lines[-1]) >= max(len(line.rstrip()) for line in lines)
