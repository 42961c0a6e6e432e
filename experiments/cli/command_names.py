"""The list of commands, and the words by which the user starts each."""

SCRIPT = "mlp-sweep"
COMMANDS = {  # each is a module of this folder, with a function `main`
    "bench": "Compare training speed with other libraries, or time whole sweeps.",
    "clean": "Delete the checkpoints and other files of trials that won no sweep.",
    "export": "Write a saved network as ONNX, with its scaling inside.",
    "history": "List past and running sweeps, with their winners.",
    "predict": "Predict pictures, table rows or a test example with a saved network.",
    "report": "Rebuild a sweep's report, report on several together, or analyse any table of runs.",
    "reproduce": "Test the claims of the two articles that this project began from.",
    "sweep": "Train a configuration or a grid, and report on it.",
    "ui": "Watch running sweeps, and browse past ones, in a browser.",
}

_started_by_script = False


def mark_started_by_script() -> None:
    """From now on, write commands as `mlp-sweep NAME` rather than `python -m experiments.NAME`."""
    global _started_by_script
    _started_by_script = True


def program(command: str) -> tuple[str, ...]:
    """The words that start a command, in the form that the user started this process with."""
    if not _started_by_script:
        return "python", "-m", f"experiments.{command}"
    return (SCRIPT,) if command == "sweep" else (SCRIPT, command)


def usage(command: str) -> str:
    """The same words as one text."""
    return " ".join(program(command))
