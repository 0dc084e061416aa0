"""What a connection may do before and after it has proved the secret."""

import ssl

import pytest

from shuffle import wire
from shuffle.executor import Executor
from shuffle.wire import Refused, i32, i64, text

SECRET = "correct horse"
AES = {"spark.network.crypto.enabled": "true"}


@pytest.fixture
def start_guarded(start):
    def start_one(conf):
        return start({"spark.authenticate": "true"} | conf, env={"_SPARK_AUTH_SECRET": SECRET})

    return start_one


@pytest.fixture
def sidecar(start_guarded):
    return start_guarded({})


@pytest.fixture
def client(sidecar, connect):
    client = connect(sidecar)
    client.authenticate("app", SECRET)
    return client


@pytest.mark.parametrize(
    "request_for",
    [
        lambda stream, _: wire.chunk_request(stream, 0),
        lambda stream, _: wire.stream_request(stream, 0),
        lambda _, removal: wire.frame(wire.ONE_WAY, text(removal)),
        lambda *_: wire.frame(wire.UPLOAD, i64(1) + text("") + i64(0)),
        lambda *_: wire.frame(wire.MERGED_META, i64(1) + text("app") + i32(0) * 3),
        lambda *_: i64(1 << 20),
    ],
    ids=["chunk", "stream", "one-way", "upload", "merged", "large frame"],
)
def test_a_stranger_gets_nothing(sidecar, connect, client, executor, request_for):
    name = executor.write_rdd(b"private")
    stream = client.open(executor, name)
    stranger = connect(sidecar)
    stranger.send(request_for(stream, wire.about(7, executor) + wire.array(text, [name])))
    assert stranger.is_closed_without_reply()
    client.send(wire.chunk_request(stream, 0))
    assert client.reply() == b"private"


def test_a_stream_belongs_to_its_connection(sidecar, connect, client, executor):
    stream = client.open(executor, executor.write_rdd(b"private"))
    other = connect(sidecar)
    other.authenticate("other", SECRET)
    other.send(wire.chunk_request(stream, 0))
    with pytest.raises(Refused, match="has no stream"):
        other.reply()


def test_no_request_may_name_another_application(sidecar, connect, executor):
    other = connect(sidecar)
    other.authenticate("other", SECRET)
    for body in [
        wire.registration(executor),
        wire.open_blocks(executor, ["rdd_0_0"]),
        wire.about(7, executor) + i32(0),
        b"\x0a" + text("app") + wire.array(text, ["1"]),
        wire.about(16, executor) + i32(0) + i64(0) + i32(0) + i64(0) + text("CRC32"),
    ]:
        with pytest.raises(Refused, match="did not authenticate as app"):
            other.rpc(body)


def test_half_a_handshake_is_no_handshake(sidecar, connect, root):
    stranger = connect(sidecar)
    stranger.sasl_step("app", "")
    with pytest.raises(Refused, match="spark.authenticate=true"):
        stranger.register(Executor(root))
    assert stranger.is_closed_without_reply()


@pytest.mark.parametrize(
    "second", [b"\xfb", b"\x0a" + text("app") + i32(0)], ids=["AES", "request"]
)
def test_a_declined_aes_handshake_leaves_only_sasl(sidecar, connect, second):
    stranger = connect(sidecar)
    with pytest.raises(Refused, match="offers only SASL"):
        stranger.rpc(b"\xfb")
    with pytest.raises(Refused):
        stranger.rpc(second)
    assert stranger.is_closed_without_reply()


def test_a_proof_cannot_be_replayed(sidecar, connect):
    overheard = connect(sidecar).authenticate("app", SECRET)
    stranger = connect(sidecar)
    stranger.sasl_step("app", "")
    with pytest.raises(Refused, match="authentication failed"):
        stranger.sasl_step("app", overheard)
    assert sidecar.metric("closed_connections_total", reason="unauthenticated") == 1
    assert SECRET not in sidecar.log.read_text()


@pytest.mark.parametrize(
    "conf",
    [
        {"spark.network.crypto.saslFallback": "false"},
        {"spark.authenticate.enableSaslEncryption": "true"},
        {"spark.network.sasl.serverAlwaysEncrypt": "true"},
    ],
)
def test_plain_sasl_is_no_way_around_encryption(start_guarded, connect, conf):
    with pytest.raises(Refused, match="refuses SASL"):
        connect(start_guarded(AES | conf)).authenticate("app", SECRET)


def test_a_handshake_with_an_open_service_names_the_setting(start, connect):
    with pytest.raises(Refused, match="spark.authenticate"):
        connect(start()).authenticate("app", SECRET)


def test_tls_keeps_to_the_configured_version_and_suites(start, connect, keys, tls_conf, root):
    modern = ssl.create_default_context(cafile=keys / "cert.pem")
    older = ssl.create_default_context(cafile=keys / "cert.pem")
    older.maximum_version = ssl.TLSVersion.TLSv1_2

    strict = start(tls_conf | {"spark.ssl.protocol": "TLSv1.3"})
    connect(strict, tls=modern).register(Executor(root))
    with pytest.raises(ssl.SSLError):
        connect(strict, tls=older)
    with pytest.raises(ConnectionError):
        connect(strict).register(Executor(root))

    for standard_name, openssl_name in [
        ("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "ECDHE-RSA-AES128-GCM-SHA256"),
        ("TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256"),
    ]:
        picky = start(tls_conf | {"spark.ssl.rpc.enabledAlgorithms": standard_name}, standard_name)
        assert connect(picky, tls=modern).socket.cipher()[0] == openssl_name
