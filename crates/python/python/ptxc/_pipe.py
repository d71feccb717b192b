"""A file whose contents are made anew each time that it is read."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path


@contextlib.contextmanager
def answering(path: Path, answer: Callable[[], bytes]) -> Iterator[None]:
    """Makes `path` a named pipe, and gives each reader in turn what `answer` returns.

    `answer` runs on another thread, and must not raise.
    """
    stop = threading.Event()
    spare = path.with_name(f"{path.name}.spare")

    def serve() -> None:
        while True:
            # A reader that leaves early must not stop the server, or the next one would wait for ever.
            with contextlib.suppress(BrokenPipeError), path.open("wb") as pipe:
                if stop.is_set():
                    return
                # A reader that has not yet seen the end of one answer would read on into the next,
                # so the name moves to a fresh pipe first.
                with contextlib.suppress(OSError):
                    os.mkfifo(spare)
                    spare.rename(path)
                pipe.write(answer())

    os.mkfifo(path)
    server = threading.Thread(target=serve, name="ptxc", daemon=True)
    server.start()
    try:
        yield
    finally:
        stop.set()
        # A last reader, which stays until the server has noticed it.
        reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        server.join()
        os.close(reader)
