"""Writing files so that a reader, or a crash, sees all of one or none of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from pydantic import BaseModel

UNFINISHED = ".part"


@contextmanager
def writing(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file that only this user can read. durable also guards against a power cut."""
    with NamedTemporaryFile(dir=path.parent, suffix=UNFINISHED, delete=False) as file:
        try:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
            file.close()
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


def write_record(path: Path, record: BaseModel, *, durable: bool = False) -> None:
    with writing(path, durable=durable) as file:
        file.write(record.model_dump_json().encode())


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
