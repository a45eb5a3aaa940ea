"""Where a store is. Checking this needs neither SQLAlchemy nor a connection."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from ..core.errors import UsageError

_POSTGRES = ("postgresql", "postgres", "postgresql+psycopg")
_SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Postgres:
    url: str = field(repr=False)
    # Without the user, the password and the query.
    label: str

    def __str__(self) -> str:
        return self.label


Location = Path | Postgres


def default_location(owner: str) -> Path:
    from platformdirs import user_data_path

    return user_data_path("promptc", appauthor=False) / f"{owner}.sqlite3"


def locate(store: str) -> Location:
    """A store that this installation can use."""
    location = parse_store(store)
    if isinstance(location, Postgres) and find_spec("psycopg") is None:
        raise UsageError(
            "A PostgreSQL store needs the extra [postgres], as psycopg is missing."
            ' Run: pip install "psycopg[binary]>=3.2.1"'
        )
    return location


def parse_store(store: str) -> Location:
    """The meaning of `--store`. No error quotes it, as it may hold a password."""
    store = store.strip()
    if store.partition("://")[0] in _POSTGRES:
        return _postgres(store)
    file = store.removeprefix(_SQLITE)
    if store.startswith(_SQLITE):
        is_file = file not in ("", ":memory:") and "?" not in file
    else:
        is_file = "://" not in file and file.endswith((".db", ".sqlite", ".sqlite3"))
    if not is_file:
        raise UsageError(
            "--store takes postgresql://USER:PASSWORD@HOST/DATABASE, sqlite:///FILE,"
            " or the name of a .db, .sqlite or .sqlite3 file."
        )
    return Path(file).expanduser().absolute()


def _postgres(url: str) -> Postgres:
    try:
        parts = urlsplit(url)
        # Otherwise a piece of the password could pass for a host, and be logged.
        is_clear = url.count("@") == parts.netloc.count("@") <= 1 and parts.port != 0
    except ValueError:
        is_clear = False
    if not is_clear:
        raise UsageError(
            "--store is not a valid URL. Check the port, and percent-encode any"
            " @ / ? # [ ] in the user name or password."
        )
    host = parts.netloc.rpartition("@")[2]
    return Postgres(url, f"postgresql://{host}{parts.path}")
