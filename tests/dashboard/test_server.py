"""What ``raingate serve`` asks of Panel. Nothing here listens on a socket."""

from unittest.mock import Mock

import pytest

from raingate_dashboard import server


@pytest.fixture
def serve(cli, monkeypatch, tmp_path):
    panel_serve = Mock()
    monkeypatch.setenv("RAINGATE_HOME", str(tmp_path))
    monkeypatch.delenv("RAINGATE_PASSWORD", raising=False)
    monkeypatch.setattr(server.pn, "serve", panel_serve)
    monkeypatch.setattr(server, "bind_sockets", lambda address, port: ([], port))
    for name in ("shared_queue", "_preload", "_quieten", "keep_sessions_apart", "sys"):
        monkeypatch.setattr(server, name, Mock())
    return lambda *options: (cli("serve", *options), panel_serve.call_args and panel_serve.call_args.kwargs)


def test_the_default_is_loopback_without_a_password(serve):
    _, asked = serve()
    assert asked["address"] == "127.0.0.1" and "basic_auth" not in asked
    assert asked["websocket_origin"] == ["127.0.0.1:5006", "localhost:5006"]


def test_a_network_always_gets_a_password_and_named_origins(serve):
    result, asked = serve("--address", "0.0.0.0", "--origin", "class.example.org")
    assert len(asked["basic_auth"]) >= 8 and f"Password: {asked['basic_auth']}" in result.stdout
    assert "class.example.org" in asked["websocket_origin"] and not any("*" in o for o in asked["websocket_origin"])


@pytest.mark.parametrize("password", [(), ("--password", "")])
def test_an_origin_gets_a_password_on_loopback_too(serve, password):
    result, asked = serve("--origin", "raingate.example.org", *password)
    assert asked["address"] == "127.0.0.1"
    assert len(asked["basic_auth"]) >= 8 and f"Password: {asked['basic_auth']}" in result.stdout


def test_an_origin_from_the_environment_gets_a_password(serve, monkeypatch):
    monkeypatch.setenv("BOKEH_ALLOW_WS_ORIGIN", "raingate.example.org")
    assert len(serve()[1]["basic_auth"]) >= 8


def test_sign_ins_outlast_a_restart_but_not_a_new_password(serve):
    first, again, changed = (serve("--password", word)[1]["cookie_secret"] for word in ("ebb", "ebb", "flow"))
    assert first == again != changed


def test_a_malformed_origin_gets_a_message(serve):
    result, asked = serve("--origin", "https://example.org")
    assert result.returncode == 2 and "not a host name" in result.stderr and asked is None
