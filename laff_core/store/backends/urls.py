"""Reading a database URL. No message repeats one, since it may hold a password."""

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from laff_core.errors import InputError

_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
_SECRETS = ("password", "sslpassword")


def parse(text: str) -> URL:
    try:
        url: URL | None = make_url(text.strip())
    except (ArgumentError, ValueError):
        url = None
    # An @ that was left unescaped would pass the rest of a password off as something else.
    if (
        url is None
        or url.drivername not in _SCHEMES
        or text.count("@") > (url.username is not None)
    ):
        raise InputError(
            "That is not a PostgreSQL URL. Write it as postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with %40 for any other @."
        )
    return url.set(drivername="postgresql+psycopg")


def without_password(text: str) -> str:
    url = parse(text).difference_update_query(_SECRETS)
    bare = URL.create("postgresql", url.username, None, url.host, url.port, url.database, url.query)
    return bare.render_as_string()


def has_password(text: str) -> bool:
    url = parse(text)
    return bool(url.password) or any(name in url.query for name in _SECRETS)


def beside(text: str, other: str) -> str:
    """The URL of the other's database, on this one's server and as its user."""
    return parse(text).set(database=parse(other).database).render_as_string(hide_password=False)
