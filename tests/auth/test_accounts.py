import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest
from argon2 import PasswordHasher

from laff_core.auth import passwords, service
from laff_core.auth.account_admin import AccountAdmin
from laff_core.auth.rate_limiter import TooManyAttemptsError
from laff_core.auth.service import Accounts
from laff_core.auth.tokens import Tokens
from laff_core.auth.visitor import Visitor
from laff_core.errors import ForbiddenError, InputError, NotFoundError
from tests.browser.server import wait_until
from tests.team import PASSWORD, add_team, visitor

HERE = "127.0.0.1"


@pytest.fixture
def accounts(project):
    return add_team(project.workspace)


def test_the_workspace_holds_no_password_cookie_or_token(accounts):
    secrets = [
        PASSWORD,
        accounts.log_in("admin-1", PASSWORD, HERE),
        Tokens(accounts).create("admin-1", "catalogue")[1],
    ]
    stored = b"".join(path.read_bytes() for path in accounts.folder.glob("laff.db*"))
    assert b"$argon2id$" in stored
    assert not [secret for secret in secrets if secret.encode() in stored]


def test_names_ignore_case_and_passwords_ignore_how_an_accent_is_typed(accounts):
    accounts.add(" Indexer  Ü ", "cafe\u0301 on the corner")
    secret = accounts.log_in("INDEXER u\u0308", "café on the corner", HERE)
    assert accounts.logged_in(secret)[1:3] == ("Indexer Ü", "curator")
    assert accounts.log_in("Indexer Ü", "CAFÉ on the corner", HERE) is None
    with pytest.raises(InputError, match="already an account"):
        accounts.add("indexer ü", PASSWORD)


@pytest.mark.parametrize(
    ("name", "password", "role", "cause"),
    [
        (" ", PASSWORD, None, "1 to 60"),
        ("x" * 61, PASSWORD, None, "1 to 60"),
        ("admin\u200b-1", PASSWORD, None, "printable"),
        ("one, two", PASSWORD, None, "comma"),
        ("curator-2", "too short", None, "10 to 1,000"),
        ("curator-2", "abababababab", None, "easy to guess"),
        ("curator-200", "Curator-200", None, "easy to guess"),
        ("curator-2", "half a \ud800 character", None, "Retype"),
        ("curator-2", PASSWORD, "owner", "viewer, curator, admin"),
    ],
)
def test_a_wrong_account_is_refused_and_makes_no_workspace(workspace, name, password, role, cause):
    with pytest.raises(InputError, match=cause):
        Accounts(workspace).add(name, password, role)
    assert not workspace.exists()


def test_a_login_ends_with_log_out_a_new_password_removal_and_time(accounts, monkeypatch):
    first, second, other = (
        accounts.log_in(name, PASSWORD, HERE) for name in ("viewer-1", "viewer-1", "curator-1")
    )
    accounts.log_out(first)
    assert [bool(accounts.logged_in(x)) for x in (first, second, other)] == [False, True, True]
    accounts.set_password("viewer-1", "another few words")
    assert [bool(accounts.logged_in(x)) for x in (second, other)] == [False, True]
    assert accounts.log_in("viewer-1", PASSWORD, HERE) is None
    accounts.remove("curator-1")
    accounts.add("curator-1", PASSWORD)
    assert accounts.logged_in(other) is None
    monkeypatch.setattr(service, "LOGIN_LASTS", timedelta(0))
    assert accounts.logged_in(accounts.log_in("admin-1", PASSWORD, HERE)) is None


def test_the_last_admin_stays_even_when_two_step_down_at_once(accounts):
    for change in (accounts.remove, lambda name: accounts.set_role(name, "curator")):
        with pytest.raises(InputError, match="last admin"):
            change("admin-1")
    accounts.set_role("curator-1", "admin")
    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(accounts.set_role, x, "viewer") for x in ("admin-1", "curator-1")]
    assert sum(isinstance(x.exception(), InputError) for x in tries) == 1
    assert [account.role for account in accounts.all()].count("admin") == 1


@pytest.mark.parametrize("name", ["admin-1", "nobody", "nul\0 and \ud800"])
def test_guessing_goes_the_same_way_whether_or_not_the_name_exists(accounts, monkeypatch, name):
    checked, verify = [], PasswordHasher.verify
    monkeypatch.setattr(PasswordHasher, "verify", lambda *x: checked.append(1) or verify(*x))
    assert [accounts.log_in(name, "a guess", HERE) for _ in range(5)] == [None] * 5
    with pytest.raises(TooManyAttemptsError, match="5 minutes"):
        accounts.log_in(name.upper(), PASSWORD, HERE)
    assert len(checked) == 5


def test_only_a_few_passwords_are_hashed_at_once(monkeypatch):
    running, most = [], []

    def slowly(password):
        running.append(password)
        time.sleep(0.01)
        most.append(len(running))
        running.pop()

    monkeypatch.setattr(passwords, "_hasher", SimpleNamespace(hash=slowly))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(passwords.hashed, "abcdefgh"))
    assert max(most) <= passwords.AT_ONCE


def test_a_login_brings_a_weaker_hash_up_to_date(accounts, monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher(2, 16, 1))
    assert accounts.log_in("admin-1", PASSWORD, HERE)
    monkeypatch.setattr(passwords, "hashed", pytest.fail)
    assert accounts.log_in("admin-1", PASSWORD, HERE)


def test_a_token_never_does_more_than_its_account(accounts):
    tokens = Tokens(accounts)
    with pytest.raises(InputError, match="more than its account"):
        tokens.create("curator-1", "catalogue", "admin")
    full, reading = (tokens.create("curator-1", "catalogue", x)[1] for x in (None, "viewer"))
    for role, expected in (("admin", "curator"), ("viewer", "viewer"), ("curator", "curator")):
        accounts.set_role("curator-1", role)
        assert (tokens.holder(full).role, tokens.holder(reading).role) == (expected, "viewer")
        assert tokens.all()[0].role == expected
    accounts.remove("curator-1")
    assert tokens.holder(full) is None
    assert tokens.all() == []


def test_a_token_notes_its_use_without_waiting_for_a_writer(accounts):
    tokens = Tokens(accounts)
    token, secret = tokens.create("viewer-1", "catalogue")
    assert token.last_used_at is None
    with accounts.workspace().write():
        assert tokens.holder(secret).name == "viewer-1"
    assert wait_until(lambda: tokens.all()[0].last_used_at, "the note") >= token.created_at


def test_only_an_admin_manages_other_people(accounts):
    admins_token, _ = Tokens(accounts).create("admin-1", "backup")
    managing = AccountAdmin(accounts, visitor(accounts, "curator-1"))
    for call in (
        managing.everyone,
        lambda: managing.add("admin-2", PASSWORD, "admin"),
        lambda: managing.set_role("curator-1", "admin"),
        lambda: managing.reset_password("admin-1", "another few words"),
        lambda: managing.remove("viewer-1"),
    ):
        with pytest.raises(ForbiddenError, match="Only an admin"):
            call()
    managing.create_token("catalogue", "viewer")
    assert [token.name for token in managing.tokens()] == ["catalogue"]
    with pytest.raises(NotFoundError):
        managing.revoke_token(admins_token.id)
    assert len(AccountAdmin(accounts, visitor(accounts, "admin-1")).tokens()) == 2


def test_ones_own_password_changes_only_with_the_old_one(accounts):
    managing = AccountAdmin(accounts, visitor(accounts, "admin-1"))
    with pytest.raises(InputError, match="current password is wrong"):
        managing.change_password("a guess", "another few words")
    with pytest.raises(InputError, match="asks for the old one"):
        managing.reset_password("ADMIN-1", "another few words")
    elsewhere = AccountAdmin(accounts, visitor(accounts, "admin-1"))
    managing.change_password(PASSWORD, "another few words")
    assert managing.tokens() == []
    with pytest.raises(ForbiddenError, match="login has ended"):
        elsewhere.tokens()


def test_the_inbox_is_shared_only_among_those_who_can_correct(accounts):
    managing = AccountAdmin(accounts, visitor(accounts, "curator-1"))
    assert managing.curators_named(["Curator-1", "admin-1", "curator-1"]) == [
        "curator-1",
        "admin-1",
    ]
    with pytest.raises(InputError, match="Use: admin-1, curator-1"):
        managing.curators_named(["viewer-1"])


def test_the_first_account_cannot_be_made_in_a_browser(project):
    accounts = Accounts(project.workspace)
    with pytest.raises(ForbiddenError, match="laff users add"):
        AccountAdmin(accounts, Visitor(accounts, accounts.logged_in, None)).add(
            "x", PASSWORD, "admin"
        )
