"""Passwords, tokens, .creds files and TLS, against a broker that demands them."""

import base64
import binascii
import json
import subprocess

import pytest

from tests.cli.driver import PIPER, TIMEOUT
from tests.server.driver import SPEECH

from .rig import wait_for_nodes

OPERATOR, ACCOUNT, USER, SEED = 14 << 3, 0, 20 << 3, 18 << 3  # The first bytes of NATS's keys.
SUBJECTS = '["kinevox.>", "$JS.API.>", "$JS.ACK.>", "_INBOX.>"]'
PERMISSIONS = f"permissions: {{ publish: {SUBJECTS}, subscribe: {SUBJECTS} }}"


def openssl(folder, command):
    return subprocess.run(["openssl", *command.split()], cwd=folder, capture_output=True, check=True, timeout=TIMEOUT)


def certify(folder, name, options=""):
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
    openssl(folder, f"req -x509 {key} -subj /CN={name} -out {name}.pem {options}")


class Identity:
    """An Ed25519 key, as `nsc` would make it."""

    def __init__(self, folder, name, kind):
        self.folder, self.name = folder, name
        openssl(folder, f"genpkey -algorithm ed25519 -outform DER -out {name}.der")
        public = openssl(folder, f"pkey -inform DER -in {name}.der -pubout -outform DER").stdout[-32:]
        self.public = self.spell(bytes([kind]) + public)
        self.seed = self.spell(bytes([SEED | kind >> 5, kind << 3 & 255]) + (folder / f"{name}.der").read_bytes()[-32:])

    @staticmethod
    def spell(raw):
        return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode().rstrip("=")

    def vouch(self, subject, **claims):
        def encode(raw):
            return base64.urlsafe_b64encode(raw).decode().rstrip("=")

        body = {"iss": self.public, "sub": subject.public, "name": subject.name, "nats": claims | {"version": 2}}
        text = ".".join(encode(json.dumps(part).encode()) for part in ({"typ": "JWT", "alg": "ed25519-nkey"}, body))
        (self.folder / "signed").write_text(text)
        signature = openssl(self.folder, f"pkeyutl -sign -rawin -keyform DER -inkey {self.name}.der -in signed").stdout
        return f"{text}.{encode(signature)}"


def refusal(machine, *arguments, status=1):
    """Both verbs say the same."""
    said = {machine.cli.run(*verb, *arguments, status=status).stderr for verb in (["node"], ["serve", "--port=0"])}
    assert len(said) == 1
    return said.pop()


def run_a_job(server, node, *joining):
    wait_for_nodes(server.start(*joining), node.start(*joining))
    assert server.run(SPEECH)["route"]["node"] == node.name


@pytest.mark.parametrize(
    ("demand", "secret"),
    [(f'users: [{{ user: ann, password: "s3cr@t", {PERMISSIONS} }}]', "ann:s3cr@t"), ("token: s3cret", "s3cret")],
    ids=["password", "token"],
)
def test_a_secret_in_the_url_is_sent_and_never_shown(hollow, demand, secret):
    address = hollow.broker(f"authorization {{ {demand} }}").address
    server, node = hollow.server(), hollow.node("node", piper=PIPER)
    for url in (address, f"nats://{secret}x@{address}"):
        said = refusal(node, "--cluster", url)
        assert "USER:PASSWORD@" in said
        assert "s3cr" not in said
    for machine in (server, node):
        machine.cli.environment["KINEVOX_CLUSTER"] = f"nats://{secret}@{address}"
    run_a_job(server, node)
    shown = [server.http.get(f"/v1/{name}").text for name in ("nodes", "runtime", "settings")]
    assert "s3cr" not in "".join([*shown, server.log(), node.log(), (server.home / "server.json").read_text()])


def test_a_node_whose_token_is_revoked_says_so_and_exits(hollow):
    broker = hollow.broker("authorization { token: old }")
    node = hollow.node("node").start("--cluster", f"old@{broker.address}")
    broker.kill()
    (broker.root / "nats.conf").write_text("authorization { token: new }")
    broker.start()
    assert node.process.wait(TIMEOUT) == 1
    assert "no longer takes this node's credentials" in node.log()


def test_a_creds_file_is_used(hollow):
    root = hollow.root
    kinds = {"operator": OPERATOR, "system": ACCOUNT, "account": ACCOUNT, "user": USER}
    operator, system, account, user = (Identity(root, name, kind) for name, kind in kinds.items())
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = unlimited | dict.fromkeys(["conn", "disk_storage", "streams", "consumer"], -1)
    address = hollow.broker(f"""
        operator: "{operator.vouch(operator, type="operator")}"
        system_account: {system.public}
        resolver: MEMORY
        resolver_preload: {{
          {system.public}: "{operator.vouch(system, type="account")}"
          {account.public}: "{operator.vouch(account, type="account", limits=limits)}"
        }}""").address
    parts = {"NATS USER JWT": account.vouch(user, type="user", **unlimited), "USER NKEY SEED": user.seed}
    creds = "".join(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n\n" for name, text in parts.items())
    (root / "user.creds").write_text(creds)

    node = hollow.node("node", piper=PIPER)
    assert "--cluster-credentials" in refusal(node, "--cluster", address)
    run_a_job(hollow.server(), node, "--cluster", address, "--cluster-credentials", root / "user.creds")


def test_tls_checks_both_sides(hollow):
    root = hollow.root
    certify(root, "ca")
    certify(root, "stranger")
    certify(root, "broker", "-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:localhost")
    certify(root, "client", "-CA ca.pem -CAkey ca.key")
    files = 'cert_file: "../broker.pem", key_file: "../broker.key", ca_file: "../ca.pem"'
    broker = hollow.broker(f"tls {{ {files}, verify: true, timeout: {TIMEOUT} }}")
    named = ("--cluster", f"tls://localhost:{broker.port}")
    trust = ("--cluster-ca", root / "ca.pem")
    own = ("--cluster-cert", root / "client.pem", "--cluster-key", root / "client.key")

    node = hollow.node("node", piper=PIPER)
    assert "--cluster-ca" in refusal(node, *named, *own)
    assert "--cluster-ca" in refusal(node, *named, *own, "--cluster-ca", root / "stranger.pem")
    assert "a name that its certificate has" in refusal(node, "--cluster", f"tls://{broker.address}", *trust, *own)
    assert "--cluster-cert" in node.cli.run("node", *named, *trust, status=1).stderr
    run_a_job(hollow.server(), node, *named, *trust, *own)


def test_a_broker_that_will_not_do_is_refused_with_the_remedy(hollow):
    broker = hollow.broker(jetstream=False)
    node = hollow.node("node")
    assert "with --jetstream" in refusal(node, "--cluster", broker.address)
    assert "Give the broker a certificate" in refusal(node, "--cluster", f"tls://{broker.address}")
    broker.kill()
    assert f"Cannot connect to the cluster's broker at {broker.address}" in refusal(node, "--cluster", broker.address)

    assert "nats://HOST:PORT" in refusal(node, "--cluster", f"http://{broker.address}", status=2)
    assert "Give --cluster URL too" in refusal(node, "--node-name", "lonely", status=2)
    assert "Give both" in refusal(node, "--cluster", broker.address, "--cluster-key", "a.key", status=2)
    assert "absent.pem" in refusal(node, "--cluster", broker.address, "--cluster-ca", "absent.pem", status=2)
    assert "Give --cluster URL" in node.cli.run("node", status=2).stderr
