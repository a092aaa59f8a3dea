"""Types of column that hold and order the same values on SQLite and on PostgreSQL."""

from datetime import UTC, datetime

from sqlalchemy import JSON, BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

# SQLite's INTEGER has 64 bits already, and no other type can number its rows.
Int64 = BigInteger().with_variant(Integer(), "sqlite")
# Compared by code point, whatever the language of the server.
PlainText = Text().with_variant(Text(collation="C"), "postgresql")
Json = JSON(none_as_null=True)


class Moment(TypeDecorator[datetime]):
    """A time that is stored as UTC and comes back knowing it."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)
