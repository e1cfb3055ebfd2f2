"""Who may ask: tokens, the cookie, hosts, origins and TLS."""

import re
import ssl
import subprocess
import sys

import pytest

from tests.support.rpc_client import Daemon, Http, WebSocket
from tests.support.rpc_samples import COUNTING
from tests.support.shell import ROOT, TIMEOUT_S, run

TOKEN = "s3cret+token/="
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ROUTES = ["/", "/status", "/query", "/rpc", "/parse", "/metrics", "/captures", "/t/a/status", "/x"]
# A network with no way in or out, where a daemon may listen on every address.
PRIVATE_NETWORK = ["unshare", "--map-root-user", "--net"]
WITH_LOOPBACK = ["sh", "-c", 'PATH=$PATH:/usr/sbin; ip link set lo up && exec "$0" "$@"']


@pytest.fixture(scope="module")
def guarded():
    with Daemon(launcher=["env", f"TRACESPOOL_TOKEN={TOKEN}"]) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return ["--tls-cert", folder / "cert.pem", "--tls-key", folder / "key.pem"]


def ask(daemon, path, headers, method="POST", tls=None):
    with Http(daemon.host, daemon.port, headers, tls=tls) as client:
        return client.request(path, method=method)


def upgrade_status(daemon, origin, path="/websocket", headers=None):
    with WebSocket(daemon.host, daemon.port, origin, path, headers) as client:
        return client.http_status


def test_a_token_on_loopback_is_enforced_on_every_route(guarded):
    assert {ask(guarded, route, {}).status for route in ROUTES} == {401}
    for wrong in ("Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", TOKEN):
        refusal = ask(guarded, "/status", {"Authorization": wrong})
        assert refusal.status == 401 and refusal.headers["WWW-Authenticate"].startswith("Bearer")
    with Http(guarded.host, guarded.port, BEARER) as client:
        assert client.query("SELECT 1").rows == [(1,)]
        client.headers = {}
        assert client.request("/status").status == 401  # The connection has earned nothing.


def test_a_websocket_needs_the_token_too(guarded):
    assert upgrade_status(guarded, guarded.origin) == 401
    assert upgrade_status(guarded, guarded.origin, "/websocket?token=wrong") == 401
    assert upgrade_status(guarded, guarded.origin, f"/websocket?token={TOKEN}") == 101
    assert upgrade_status(guarded, guarded.origin, headers=BEARER) == 101
    assert upgrade_status(guarded, "https://other.example", headers=BEARER) == 403


def test_a_browser_trades_the_token_for_a_cookie(guarded):
    assert "Set-Cookie" not in ask(guarded, "/?token=wrong", {}, "GET").headers
    trade = ask(guarded, f"/?token={TOKEN}", {}, "GET")
    assert (trade.status, trade.headers["Location"]) == (303, "./")
    value, *attributes = trade.headers["Set-Cookie"].split("; ")
    assert attributes == ["HttpOnly", "SameSite=Lax"] and TOKEN not in value
    cookie = {"Cookie": f"other=1; {value}"}
    assert ask(guarded, "/", cookie, "GET").status == 200
    assert ask(guarded, "/query", cookie).status == 200
    assert upgrade_status(guarded, guarded.origin, headers=cookie) == 101
    assert ask(guarded, "/status", {"Cookie": value + "0"}).status == 401
    # What another site can make the browser send, cookie and all:
    assert ask(guarded, "/restore_initial_tables", cookie, "GET").status == 401
    assert ask(guarded, "/query", {**cookie, "Origin": "http://localhost:1"}).status == 403


def test_a_token_file_wins_and_must_hold_a_token(tmp_path):
    (path := tmp_path / "token").write_text("from-file\r\n")
    with Daemon("--token-file", path, launcher=["env", f"TRACESPOOL_TOKEN={TOKEN}"]) as daemon:
        assert ask(daemon, "/status", {"Authorization": "Bearer from-file"}).status == 200
        assert ask(daemon, "/status", BEARER).status == 401
        assert "from-file" not in daemon.stop()
    path.write_text("\n")
    for file, cause in ((path, b"must hold one token"), (tmp_path / "absent", b"cannot read")):
        done = run("--httpd", "--http-port", "0", "--token-file", file)
        assert done.returncode == 1 and cause in done.stderr


def test_the_token_stays_out_of_the_log():
    with Daemon("--log-requests", launcher=["env", f"TRACESPOOL_TOKEN={TOKEN}"]) as daemon:
        for path in ("/status", f"/?token={TOKEN}", f"/token={TOKEN}", f"/t/{TOKEN}/status"):
            ask(daemon, path, BEARER)
        log = daemon.stop()
    assert len(log.splitlines()) == 4 and "s3cret" not in log


def has_private_network():
    command = [*PRIVATE_NETWORK, *WITH_LOOPBACK, "true"]
    return subprocess.run(command, capture_output=True).returncode == 0


NETWORK_CLIENT = """
import sys
from tests.support.rpc_client import Daemon, Http
with Daemon("--http-ip-address", "0.0.0.0", *sys.argv[1:]) as daemon:
    print(line := daemon.stderr.readline().decode(), end="")
    for token in () if sys.argv[1:] else ("", line.split("=")[1].strip()):
        with Http("127.0.0.1", daemon.port, {"Authorization": "Bearer " + token}) as client:
            print(client.request("/status").status)
    print(daemon.stop(), end="")
"""


def test_a_network_address_gets_a_token_and_without_tls_a_warning(certificate):
    if not has_private_network():
        pytest.skip("this user cannot make a network namespace")

    def start(*flags):
        command = [*PRIVATE_NETWORK, *WITH_LOOPBACK, sys.executable, "-c", NETWORK_CLIENT, *flags]
        return subprocess.check_output(command, cwd=ROOT, text=True, timeout=TIMEOUT_S)

    url = r"://[^:/]+:\d+/\?token=([0-9a-f]{48})\n"
    plain = re.fullmatch(f"Open http{url}401\n200\nwarning: without TLS.*\n", start())
    secure = re.fullmatch(f"Open https{url}", start(*certificate))
    assert plain and secure and plain[1] != secure[1]


def test_a_web_page_cannot_reach_a_daemon_without_a_token():
    with Daemon("--http-additional-cors-origins", "https://proxy.example/") as daemon:
        for host in ("localhost:1", "127.0.0.1", "[::1]:80", "proxy.example"):
            assert ask(daemon, "/status", {"Host": host}).status == 200
        for host in ("other.example", "localhost.other.example", f"other.example:{daemon.port}"):
            assert ask(daemon, "/status", {"Host": host}).status == 403
            assert ask(daemon, "/", {"Host": host, "Origin": f"http://{host}"}).status == 403
            assert upgrade_status(daemon, f"http://{host}", headers={"Host": host}) == 403
        forwarded = {"Host": "localhost:1234", "Origin": "http://localhost:1234"}  # ssh -L
        assert ask(daemon, "/status", forwarded).status == 200
        assert ask(daemon, "/status", {"Origin": "http://localhost:1234"}).status == 403
        link = {"Sec-Fetch-Site": "cross-site"}
        assert ask(daemon, "/notify_eof", link, "GET").status == 403
        assert ask(daemon, "/", link, "GET").status == 200


def test_https_and_wss(certificate):
    tls = ssl.create_default_context(cafile=certificate[1])
    sql, wanted = COUNTING + "SELECT i FROM n LIMIT 50000", [(i + 1,) for i in range(50000)]
    with Daemon(*certificate, launcher=["env", f"TRACESPOOL_TOKEN={TOKEN}"]) as daemon:
        with Http(daemon.host, daemon.port, BEARER, tls=tls) as client:
            assert client.query(sql).rows == wanted
        cookie = ask(daemon, f"/?token={TOKEN}", {}, "GET", tls).headers["Set-Cookie"]
        assert cookie.endswith("; Secure")
        with pytest.raises(OSError):
            ask(daemon, "/status", BEARER)
        with WebSocket(daemon.host, daemon.port, daemon.origin, headers=BEARER, tls=tls) as client:
            assert client.query(sql).rows == wanted
            daemon.stop()


def test_wrong_tls_files_are_named(certificate):
    cert = certificate[:2]
    for flags, cause in (
        (cert, b"needs both"),
        ([*cert, "--tls-key", cert[1]], b"not a PEM certificate and its key"),
        ([*cert, "--tls-key", cert[1].with_name("absent")], b"cannot read the key"),
    ):
        done = run("--httpd", "--http-port", "0", *flags)
        assert done.returncode == 1 and cause in done.stderr
