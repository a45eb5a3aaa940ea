import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from http_support import ERAS, TOKEN, prompt, serving, text_of, wait_for
from promptc.runtime.transports.http import oauth
from promptc.runtime.transports.http.exchange import Refused
from promptc.runtime.transports.http.settings import OAuth

RESOURCE = "https://office.example/mcp"
SHARED_SECRET = "a symmetric key that the issuer published by mistake"
KEYS = {
    "rsa": (rsa.generate_private_key(65537, 2048), "RS256"),
    "ec": (ec.generate_private_key(ec.SECP256R1()), "ES256"),
    "new": (ec.generate_private_key(ec.SECP256R1()), "ES256"),
    "shared": (SHARED_SECRET, "HS256"),
}


class Issuer(ThreadingHTTPServer):
    """A key server on loopback that also mints tokens."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Documents)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.documents = {"/.well-known/openid-configuration": self.metadata()}
        self.publish("rsa", "ec", "shared")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def metadata(self, **changes):
        return {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **changes}

    def publish(self, *names):
        self.documents["/keys"] = {"keys": [public_jwk(name) for name in names]}

    def token(self, key="rsa", kid=None, **changes):
        claims = {
            "iss": self.url,
            "aud": RESOURCE,
            "sub": "ada",
            "exp": time.time() + 600,
            "scope": "email prompts:read",
        } | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        secret, algorithm = KEYS.get(key, (None, "none"))
        return jwt.encode(claims, secret, algorithm, {"kid": kid or key})

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(200 if self.path in self.server.documents else 404)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.documents.get(self.path)).encode())

    def log_message(self, *_):
        pass


def public_jwk(name):
    key, algorithm = KEYS[name]
    public = key if isinstance(key, str) else key.public_key()
    return jwt.get_algorithm_by_name(algorithm).to_jwk(public, True) | {"kid": name}


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture(scope="module")
def oauth_server(office, issuer):
    options = ("--auth-issuer", issuer.url, "--auth-resource", RESOURCE)
    with serving(office, *options, "--auth-scope=prompts:read") as running:
        yield running


@pytest.fixture(scope="module")
def static_server(office):
    with serving(office, OFFICE_AUTH_TOKEN=f"{TOKEN}\n") as running:
        yield running


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"key": "ec"},
        {"aud": ["other", RESOURCE]},
        {"scope": None, "scp": ["prompts:read"]},
        {"iat": time.time() + 30},
    ],
    ids=lambda changes: "-".join(changes) or "plain",
)
def test_a_good_token_is_served(oauth_server, issuer, era, changes):
    response = oauth_server.call(
        *prompt("greet", name="Al"),
        era=era,
        token=issuer.token(**changes),
        Host="office.example",
    )
    assert text_of(response) == "Give Al a warm greeting from nobody."


BAD_TOKENS = {
    "missing": lambda issuer: None,
    "not a JWT": lambda issuer: "not.a.jwt",
    "wrong key": lambda issuer: issuer.token("new", kid="ec"),
    "unknown key": lambda issuer: issuer.token("new"),
    "wrong algorithm": lambda issuer: issuer.token("shared", kid="rsa"),
    "shared secret": lambda issuer: issuer.token("shared"),
    "unsigned": lambda issuer: issuer.token("none", kid="rsa"),
    "signature cut off": lambda issuer: issuer.token().rpartition(".")[0] + ".",
    "expired": lambda issuer: issuer.token(exp=time.time() - 2),
    "long expired": lambda issuer: issuer.token(exp=0),
    "no expiry": lambda issuer: issuer.token(exp=None),
    "not yet valid": lambda issuer: issuer.token(nbf=time.time() + 300),
    "wrong audience": lambda issuer: issuer.token(aud="https://other.example/mcp"),
    "no audience": lambda issuer: issuer.token(aud=None),
    "wrong issuer": lambda issuer: issuer.token(iss="https://other.example"),
    "no issuer": lambda issuer: issuer.token(iss=None),
    "malformed scope": lambda issuer: issuer.token(scope=7),
}


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("fault", BAD_TOKENS)
def test_a_bad_token_is_refused(oauth_server, issuer, era, fault):
    response = oauth_server.call(era=era, token=BAD_TOKENS[fault](issuer))
    assert response.status_code == 401 and "greet" not in response.text


@pytest.mark.slow
def test_a_token_that_was_accepted_still_expires(oauth_server, issuer):
    oauth_server.call(token=issuer.token())
    token = issuer.token(exp=time.time() + 1.5)
    assert oauth_server.call(token=token).status_code == 200
    wait_for(lambda: oauth_server.call(token=token).status_code == 401, seconds=10)


def test_a_missing_scope_is_named(oauth_server, issuer):
    response = oauth_server.call(token=issuer.token(scope="email prompts:reader"))
    assert response.status_code == 403
    assert 'scope="prompts:read"' in response.headers["www-authenticate"]


def test_a_refusal_leads_the_client_to_the_issuer(oauth_server, issuer):
    path = "/.well-known/oauth-protected-resource/mcp"
    challenge = oauth_server.call().headers["www-authenticate"]
    assert f'resource_metadata="https://office.example{path}"' in challenge
    metadata = oauth_server.client.get(path).json()
    assert metadata["authorization_servers"] == [issuer.url]
    assert metadata["resource"] == RESOURCE


def test_the_log_names_the_user_and_not_the_token(oauth_server, issuer):
    oauth_server.call(token=(token := issuer.token(sub="grace")))
    wait_for(lambda: any(line.get("user") == "grace" for line in oauth_server.lines()))
    assert token.rpartition(".")[2] not in oauth_server.log.read_text()


def variants(server, era, calls):
    return {
        text_of(server.call(*prompt("pitch", product=product), era=era, token=token))[
            :4
        ]
        for product, token in calls
    }


@pytest.mark.parametrize("era", ERAS)
def test_variants_follow_the_user(oauth_server, issuer, era):
    token = issuer.token()
    assert len(variants(oauth_server, era, [(str(n), token) for n in range(20)])) == 1
    users = [("tea", issuer.token(sub=str(n))) for n in range(20)]
    assert variants(oauth_server, era, users) == {"Sell", "SELL"}


def test_a_shared_token_does_not_put_everyone_in_one_variant(static_server):
    calls = [(str(n), TOKEN) for n in range(20)]
    assert variants(static_server, ERAS[0], calls) == {"Sell", "SELL"}


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize(
    "token", [None, "wrong", TOKEN[:-1], TOKEN + "x", TOKEN.upper()]
)
def test_a_wrong_static_token_is_refused(static_server, era, token):
    response = static_server.call(era=era, token=token)
    assert response.status_code == 401
    assert response.headers["www-authenticate"].startswith("Bearer")


def test_a_token_makes_lists_private_and_spares_no_other_check(static_server):
    assert static_server.call(token=TOKEN).json()["result"]["cacheScope"] == "private"
    assert static_server.call(token=TOKEN, Host="other.example").status_code == 421
    assert static_server.client.get("/health").status_code == 200


@pytest.mark.slow
def test_an_issuer_that_is_down_gives_503_and_wrong_tokens_are_rationed(office):
    with Issuer() as issuer:
        issuer.documents.clear()
        options = ("--auth-issuer", issuer.url, "--auth-resource", RESOURCE)
        with serving(office, *options, "--rate-limit=3") as server:
            response = server.call(token=issuer.token())
            assert (response.status_code, response.headers["retry-after"]) == (
                503,
                "10",
            )
            wait_for(lambda: server.call(token="wrong").status_code == 429)


@pytest.fixture
def rig(monkeypatch):
    """A verifier with an issuer of its own, and a clock that the test moves."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(oauth, "time", SimpleNamespace(monotonic=lambda: clock.now))
    with Issuer() as issuer:
        verifier = oauth.JwtVerifier(OAuth(issuer.url, RESOURCE, RESOURCE))

        async def accepts(key, at):
            clock.now = at
            return await verifier.verify_token(issuer.token(key, exp=2**40)) is not None

        yield issuer, accepts


@pytest.mark.anyio
async def test_keys_can_be_added_and_withdrawn(rig):
    issuer, accepts = rig
    assert await accepts("rsa", at=0)
    issuer.publish("rsa", "new")
    assert not await accepts("new", at=1) and issuer.requests.count("/keys") == 1
    assert await accepts("new", at=11)
    issuer.publish("new")
    assert await accepts("rsa", at=300)
    assert not await accepts("rsa", at=312)


@pytest.mark.anyio
async def test_known_keys_outlast_an_outage_by_an_hour(rig):
    issuer, accepts = rig
    assert await accepts("rsa", at=0)
    issuer.documents.clear()
    assert await accepts("rsa", at=3599)
    with pytest.raises(Refused, match="keys are out of reach"):
        await accepts("rsa", at=3600)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("path", "document", "logged"),
    [
        (
            "/.well-known/oauth-authorization-server",
            {"issuer": "x"},
            "names the issuer",
        ),
        ("/.well-known/openid-configuration", [], "not a JSON object"),
        ("/keys", {"keys": [public_jwk("ec") | {"kid": []}]}, "Cannot fetch the keys"),
        ("/keys", {"keys": []}, "did not contain any keys"),
        ("/keys", {"keys": [public_jwk("shared")]}, "no public signing key"),
    ],
)
async def test_a_broken_issuer_lets_nobody_in(rig, caplog, path, document, logged):
    issuer, accepts = rig
    issuer.documents[path] = document
    with pytest.raises(Refused, match="keys are out of reach"):
        await accepts("rsa", at=0)
    assert logged in caplog.text
