"""The `fourfold` command."""

import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence

from .._sources.extras import require
from .terminal import BAD_INPUT, SUCCESS, say


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status. Only a failed gate gives 1."""
    try:
        require("The fourfold command", "typer", "rich", "pyarrow", "filelock")
        from .commands import app

        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: say(t"Warning: {message}")
            app(arguments, prog_name="fourfold")
    except SystemExit as stop:
        return int(stop.code or SUCCESS)
    except (ValueError, OSError, OverflowError, MemoryError, ModuleNotFoundError) as error:
        say(t"Error: {error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BaseException:  # Left to Python, it would give the status of a failed gate.
        traceback.print_exc()
        return BAD_INPUT
    return SUCCESS


def run() -> None:
    """The program itself, which may take over its process."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Python's own handler would wait for a long native call to end.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    status = main()
    if status == 128 + signal.SIGINT and os.name == "posix":
        # A shell stops its script only if the command dies of the signal.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    sys.exit(status)
