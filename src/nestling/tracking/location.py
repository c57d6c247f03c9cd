"""Which store a URI means. Nothing here imports MLflow, so work can start before it has loaded."""

import hashlib
import platform
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from platformdirs import user_state_path

from nestling.errors import NestlingError
from nestling.tracking import host


@dataclass(frozen=True)
class Location:
    uri: str = field(repr=False)
    file: Path | None
    """The SQLite file, for an embedded store."""

    @classmethod
    def parse(cls, uri: str | None) -> Location:
        """A URI, a .db file or a folder. None is the store that MLflow was given, else ./mlruns."""
        uri = uri or host.default_uri() or "mlruns"
        if uri.startswith("file:"):
            raise NestlingError(
                "MLflow no longer opens file: stores. Set tracking.uri to a folder or a .db file."
            )
        if uri.startswith("sqlite:///"):
            file = Path(unquote(uri.removeprefix("sqlite:///")))
        elif "://" in uri or uri == "databricks":
            return cls(re.sub("^postgres://", "postgresql://", uri), None)
        else:
            file = Path(uri) if Path(uri).suffix in (".db", ".sqlite") else Path(uri, "mlflow.db")
        file = file.expanduser().resolve()
        return cls(sqlite_uri(file), file)

    def __str__(self) -> str:
        return str(self.file) if self.file else re.sub(r"://.*@", "://", self.uri).split("?")[0]

    @property
    def is_default(self) -> bool:
        try:
            return self == Location.parse(None)
        except NestlingError:  # MLFLOW_TRACKING_URI is unusable, which is why another was given
            return False

    @property
    def is_database(self) -> bool:
        return self.uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))

    @property
    def pending(self) -> Path:
        """The folder for the journals and locks of unfinished jobs."""
        if self.file:
            return self.file.with_name(f"{self.file.stem}.pending")
        name = hashlib.sha256(str(self).encode()).hexdigest()[:16]
        return user_state_path("nestling") / "pending" / name

    @property
    def journal_id(self) -> str:
        """The same for commands that share their journals and locks, and so take turns."""
        place = "beside the file" if self.file else f"{platform.node()}:{self.pending}"
        return hashlib.sha256(place.encode()).hexdigest()[:12]

    def command(self, *arguments: str) -> str:
        """A command on this store, to be run as printed."""
        if self.is_default:
            return shlex.join(["nestling", *arguments])
        return f"{shlex.join(['nestling', *arguments])} --uri {self._typed(str(self))}"

    def mlflow_command(self, *arguments: str, takes_uri: bool = False) -> str:
        """An `mlflow` command on this store. That program may not be on the PATH."""
        command = shlex.join([sys.executable, "-m", "mlflow", *arguments])
        uri = self._typed(self.uri)
        return f"{command} {uri}" if takes_uri else f"env MLFLOW_TRACKING_URI={uri} {command}"

    def _typed(self, address: str) -> str:
        """An address with a login is never printed, so the shell supplies it or says how to."""
        if self.file or str(self) == self.uri:
            return shlex.quote(address)
        return '"${MLFLOW_TRACKING_URI:?set this to the address of the store, with its login}"'

    def redact(self, text: str) -> str:
        """`text` without this URI's credentials, however a library has quoted them."""
        text = text.replace(self.uri, str(self))
        found = re.findall(r"://[^:/]*:(.+)@|(?:password|token)=([^&]+)", self.uri)
        for secret in filter(None, (part for parts in found for part in parts)):
            text = text.replace(secret, "***").replace(unquote(secret), "***")
        return text

    def may_hold(self, tag: str, value: str) -> bool:
        """False if surely no run has the tag. Only an embedded store can tell without MLflow."""
        if not self.file:
            return True
        if not self.file.exists():
            return False
        query = "SELECT 1 FROM tags WHERE key = ? AND value = ?"
        try:
            with closing(sqlite3.connect(self.file, timeout=20)) as connection:
                return connection.execute(query, [tag, value]).fetchone() is not None
        except sqlite3.Error:
            return True


def sqlite_uri(file: Path) -> str:
    return f"sqlite:///{quote(file.as_posix(), safe='/:')}"
