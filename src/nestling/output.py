"""Writing the files that users ask for."""

import shutil
import tempfile
from pathlib import Path

from nestling.errors import NestlingError


def write_whole(path: str | Path, content: bytes) -> None:
    """The file takes its name only once it is whole, so a failure leaves the old one as it was."""
    file = Path(path).expanduser()
    try:
        if file.exists() and not file.is_file():  # such as /dev/stdout
            file.write_bytes(content)
            return
        file = file.resolve()
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".nestling-", dir=file.parent) as scratch:
            draft = Path(scratch, file.name)
            draft.write_bytes(content)
            if file.exists():
                shutil.copymode(file, draft)
            draft.replace(file)
    except OSError as error:
        raise NestlingError(f"Cannot write '{path}': {error.strerror or error}.") from error


def refuse_overwrite(source: str | Path | None, output: Path) -> None:
    source = Path(source).expanduser() if source else None
    if source and source.exists() and output.exists() and output.samefile(source):
        raise NestlingError(f"The output would overwrite the input {source}. Choose another -o.")
