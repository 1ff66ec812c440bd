"""Tables, checkpoints and models: files in the home, named by their SHA-256."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from psoengine.errors import UnavailableError

_ABANDONED_SECONDS = 3_600


@dataclass(frozen=True)
class Incoming:
    """A file that is safely on disk, but under no lasting name yet."""

    path: Path
    digest: str

    def keep_as(self, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        self.path.replace(destination)
        for folder in (destination.parent, destination.parent.parent):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


class Files:
    def __init__(self, home: Path) -> None:
        self._home = home
        for folder in home.glob("incoming-*"):  # left by a kill, unless another server is still writing it
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)

    def dataset(self, digest: str) -> Path:
        return self._home / "datasets" / digest

    def of_trial(self, study_id: str, number: int, digest: str) -> Path:
        """A trial's checkpoint or, under the conclusion's number, the model."""
        return self.folder_of(study_id) / f"{digest}.{number}"

    def folder_of(self, study_id: str) -> Path:
        return self._home / "studies" / study_id

    def remove_study(self, study_id: str) -> None:
        shutil.rmtree(self.folder_of(study_id), ignore_errors=True)

    @contextmanager
    def receive(self, source: IO[bytes]) -> Iterator[Incoming]:
        try:
            with tempfile.TemporaryDirectory(dir=self._home, prefix="incoming-") as folder:
                path = Path(folder, "file")
                with path.open("w+b") as file:
                    shutil.copyfileobj(source, file)
                    file.seek(0)
                    os.fsync(file.fileno())
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                yield Incoming(path, digest)
        except OSError as error:
            raise UnavailableError(f"the server cannot store the file: {error.strerror}") from error
