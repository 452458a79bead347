"""What the command tells its caller besides results: messages, progress and the exit status."""

import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from string.templatelib import Template
from typing import TextIO

from .._messages import Message, Option, Part, Phrase
from .._sources.paths import File
from .._text import printable

SUCCESS, GATE_FAILED, BAD_INPUT = 0, 1, 2


def say(message: Template) -> None:
    """Shows a message, with the command's options in place of the library's keywords."""
    text = str(Message.of(message).worded(_for_the_command))
    with while_read(sys.stderr):
        print(printable(text), file=sys.stderr)


def _for_the_command(part: Part) -> Part:
    match part:
        case Option(name, value):
            option = "--" + name.replace("_", "-")
            # A bare point or comma would pass for punctuation.
            shown = repr(value) if value in (".", ",") else shlex.quote(str(value))
            return option if value is None else f"{option} {shown}"
        case Phrase(command=str(words)) | Phrase(scan=str(words)):
            return words
    return part


@contextmanager
def while_read(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may have had enough, which must not change the exit status."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def cleaning_up_on_interrupt() -> Iterator[None]:
    """Ctrl-C ends the command on the spot, except in here, where it raises."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def progress_bar(files: Iterable[File]) -> Iterator[Callable[[float], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    progress = Progress(console=Console(stderr=True), transient=True)
    with cleaning_up_on_interrupt(), progress:
        task = progress.add_task("Counting", total=sum(file.size for file in files) or None)
        yield lambda size: progress.advance(task, size)
