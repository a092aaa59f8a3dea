import io
import json
import sys

import pytest

from laff_core.auth.service import Accounts
from laff_core.auth.tokens import Tokens
from laff_core.cli.main import main
from tests.team import PASSWORD


@pytest.fixture
def laff(workspace, monkeypatch, capsys):
    """Checks the exit status, and gives what was printed."""
    monkeypatch.setenv("LAFF_WORKSPACE", str(workspace))

    def run(line, status=0, given=f"{PASSWORD}\r\n"):
        monkeypatch.setattr(sys, "argv", ["laff", *line.split()])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given.encode())))
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


def rows(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_accounts_from_no_workspace_and_back(laff, workspace):
    assert rows(laff("users list")) == rows(laff("tokens list")) == []
    assert "standard input" in laff("users add admin-1", 2, given="").err
    assert not workspace.exists()
    for line in ("admin-1", "curator-1", "viewer-1 --role viewer"):
        laff(f"users add {line}")
    assert [row["role"] for row in rows(laff("users list"))] == ["admin", "curator", "viewer"]
    assert Accounts(workspace).log_in("admin-1", PASSWORD, "")

    laff("users password admin-1", given=" spaces count here \n")
    assert Accounts(workspace).log_in("admin-1", " spaces count here ", "")
    assert "last admin" in laff("users remove admin-1", 2).err
    assert "laff users list" in laff("users role nobody admin", 2).err
    laff("users role curator-1 admin")
    laff("users remove admin-1")
    assert [row["name"] for row in rows(laff("users list"))] == ["curator-1", "viewer-1"]
    laff("users remove", 2)
    laff("users remove --all")
    assert not Accounts(workspace).required()


def test_a_token_is_printed_once_and_can_be_revoked(laff, workspace):
    laff("users add admin-1")
    [secret] = laff("tokens create admin-1 --name catalogue --role viewer").out.split()
    [second] = rows(laff("tokens create admin-1 --format jsonl"))
    tokens = Tokens(Accounts(workspace))
    assert [tokens.holder(x).role for x in (secret, second["token"])] == ["viewer", "admin"]
    listed = laff("tokens list admin-1")
    assert [(row["id"], row["name"]) for row in rows(listed)] == [(1, "catalogue"), (2, "api")]
    assert secret not in listed.out
    laff("tokens revoke 1")
    assert tokens.holder(secret) is None
    assert "no token 1" in laff("tokens revoke 1", 2).err


@pytest.mark.parametrize("command", ["serve", "demo"])
@pytest.mark.parametrize("option", ["--host 0.0.0.0", "--allow-host indexing.example"])
def test_serving_others_without_accounts_is_refused(laff, workspace, monkeypatch, command, option):
    monkeypatch.setattr("socket.create_server", pytest.fail)
    refusal = laff(f"{command} {option}", 2).err
    assert option in refusal
    assert "laff users add NAME" in refusal
    assert not workspace.exists()
