"""The command `mlp-sweep ui`: watch running sweeps, and browse past ones, in a browser."""

import logging
import socket
from contextlib import suppress
from pathlib import Path

from experiments.cli.argument_parser import new_parser
from mlpcore.errors import InputError

HOST, PORT = "127.0.0.1", 8642


def main() -> None:
    parser = new_parser("ui")
    parser.add_argument("results", type=Path, nargs="?", default=Path("results"), help="the root (default: results)")
    parser.add_argument("--port", type=int, default=PORT, metavar="N", help=f"default: {PORT}; 0 takes any free one")
    arguments = parser.parse_args()
    # --help should not wait for these.
    from werkzeug.serving import make_server

    from experiments.cli.web_server import make_app
    from experiments.storage.sweep_list import check_root

    root = arguments.results.expanduser()
    check_root(root)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # an open page sends a request every second
    with _listening(arguments.port) as listener:
        port = listener.getsockname()[1]
        server = make_server(HOST, port, make_app(root), threaded=True, fd=listener.fileno())
        print(f"The sweeps in {root} are at http://{HOST}:{port}/ until you press Ctrl-C.", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


def _listening(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port {port} is not allowed. It takes a number from 0 to 65535.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot use port {port}: {cause}. Choose another, or any free one with --port 0.") from None
