"""The store's tables. Any change needs a new `VERSION` and a migration to it."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    MetaData,
    Table,
    Text,
)

VERSION = 1

metadata = MetaData()

versions = Table(
    "promptc_schema",
    metadata,
    Column("version", Integer, primary_key=True, autoincrement=False),
)

rounds = Table(
    "promptc_rounds",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("server", Text, nullable=False),
    Column("prompt", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("shares", JSON, nullable=False),
)

# Feedback lies in its exposure's row: it cannot count twice, and reports need no join.
exposures = Table(
    "promptc_exposures",
    metadata,
    Column("id", Text, primary_key=True),
    Column("round", BigInteger, nullable=False),
    Column("variant", Text, nullable=False),
    Column("subject", BigInteger, nullable=False),
    Column("served_at", BigInteger, nullable=False),
    Column("success", Boolean),
    Column("response_time_ms", Double),
    Column("satisfaction", Double),
    sqlite_with_rowid=False,
)
