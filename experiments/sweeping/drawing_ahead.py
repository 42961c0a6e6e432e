"""Drawing a sweep's figures in a copy of the process, which imports matplotlib while the findings are worked out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from experiments.core.forking import forked, spare_cores
from experiments.findings.report import Report
from experiments.storage.folder_publishing import Files
from experiments.sweeping.render_report import figure_files, import_plotting


@contextmanager
def drawing_ahead(wanted: bool) -> Iterator[Callable[[Report], Files]]:
    """Yield a function that does what `figure_files` does. It starts no copy unless figures are `wanted`."""
    if not (wanted and spare_cores()):
        yield figure_files
        return
    with forked(_draw_when_asked) as pipe:

        def draw(report: Report) -> Files:
            with suppress(EOFError, OSError):
                pipe.send(report)
                files: Files = pipe.recv()
                return files
            return figure_files(report)  # if there is an error, it is raised here

        yield draw


def _draw_when_asked(pipe: Connection) -> None:
    import_plotting()
    pipe.send(figure_files(pipe.recv()))
