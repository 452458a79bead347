"""Scans of a real S3 server, SeaweedFS, which runs on loopback.

Every URL names the endpoint and the region, so pyarrow looks neither up, and nothing leaves the
machine.
"""

import gzip
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import fourfold as ff
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fourfold._cli import main
from fourfold._sources import files
from pyarrow import fs

KEY, SECRET, REGION = "reader", "12/hush+hush", "us-east-1"
RANDOM = np.random.default_rng(0)
TABLE = pa.table({name: RANDOM.choice(["ham", "spam"], 3000) for name in ("gold", "guess")})
COUNTS = ff.Confusion(TABLE["gold"], TABLE["guess"])
CSV = TABLE.to_pandas().to_csv(index=False).encode()
LABELS = {"true": "gold", "pred": "guess"}


def written(write):
    write(sink := io.BytesIO())
    return sink.getvalue()


PARQUET = written(lambda sink: pq.write_table(TABLE, sink, row_group_size=100))


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                patch.delenv(name)
        settings = {
            "EC2_METADATA_DISABLED": "true",
            "ACCESS_KEY_ID": KEY,
            "SECRET_ACCESS_KEY": SECRET,
            "REGION": REGION,
            "CONFIG_FILE": os.devnull,
            "SHARED_CREDENTIALS_FILE": os.devnull,
        }
        for name, value in settings.items():
            patch.setenv(f"AWS_{name}", value)
        yield


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [own.getsockname()[1] for own in sockets]


class Server:
    def __init__(self, process, port):
        self.process, self.endpoint = process, f"127.0.0.1:{port}"
        self.system = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=self.endpoint,
            scheme="http",
            allow_bucket_creation=True,
            allow_delayed_open=True,
        )

    def url(self, path, login=""):
        query = f"endpoint_override={self.endpoint}&scheme=http&region={REGION}"
        return f"s3://{login}preds/{path}?{query}"

    def put(self, objects):
        def put(name):
            with self.system.open_output_stream(f"preds/{name}", compression=None) as stream:
                stream.write(objects[name])

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(put, objects))

    def is_up(self):
        with suppress(OSError):
            self.system.create_dir("preds")
            self.put({"ready": b"1"})
            return True
        return False


@contextmanager
def running(folder):
    assert shutil.which("weed"), "SeaweedFS is missing. `python3 dev.py systems` installs it."
    login = {"accessKey": KEY, "secretKey": SECRET}
    users = [{"name": KEY, "credentials": [login], "actions": ["Admin"]}]
    (folder / "s3.json").write_text(json.dumps({"identities": users}))
    services = ("s3", "master", "volume", "filer")
    names = [f"{service}.port{kind}" for service in services for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    settings = ports | {
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "dir": folder,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": "s3.sock",
        "filer.localSocket": "filer.sock",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 20,
        "volume.minFreeSpace": "1MiB",
    }
    command = ["weed", "server", *(f"-{name}={value}" for name, value in settings.items())]
    log = folder / "log.txt"
    with (
        log.open("w") as out,
        subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as weed,
    ):
        try:
            server, deadline = Server(weed, ports["s3.port"]), time.monotonic() + 120
            while not server.is_up():
                assert weed.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:]
                time.sleep(0.2)
            yield server
        finally:
            weed.kill()
            for service in services:  # No setting moves these, and a killed server leaves them.
                port = ports[f"{service}.port.grpc"]
                Path(f"/tmp/seaweedfs-{service}-grpc-{port}.sock").unlink(missing_ok=True)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("s3")) as server:
        yield server


FILES = {
    "a.parquet": PARQUET,
    "a.csv": CSV,
    "a b+c.csv.gz": gzip.compress(CSV),
    "a.jsonl": TABLE.to_pandas().to_json(orient="records", lines=True).encode(),
    "a.arrow": written(TABLE.to_pandas().to_feather),
    "a.xlsx": written(TABLE.to_pandas().to_excel),
    "a.npz": written(lambda sink: np.savez(sink, **TABLE.to_pydict())),
    "000000_0": PARQUET,
}


@pytest.mark.parametrize("name", FILES)
def test_each_format(name, server):
    folder = f"format-{list(FILES).index(name)}"
    server.put({f"{folder}/{name}": FILES[name], f"{folder}/metadata.json": b'{"model": 2}'})
    for path in (f"{folder}/{name}", folder, f"{folder}/", f"{folder}/*"):
        assert ff.Confusion.scan(server.url(path), **LABELS) == COUNTS


def test_partitions_and_patterns(server):
    shops = ["a%2Fb", "c", "d"]
    server.put({f"shops/shop={shop}/part-0.parquet": PARQUET for shop in shops})
    server.put({"shops/_SUCCESS": b"", "shops/shop=c/part-1.csv": b"", "shops-old/a.csv": CSV})
    for path, keys in [
        ("shops", ["a/b", "c", "d"]),
        ("shops/**/*.parquet", ["a/b", "c", "d"]),
        ("shops/shop=?/*", ["c", "d"]),
        ("shops/shop=a%2Fb", ["a/b"]),
    ]:
        groups = ff.Confusion.scan(server.url(path), **LABELS, by="shop").groups
        assert {key: group.rows for key, group in groups.items()} == dict.fromkeys(keys, 3000)


def test_a_listing_of_several_pages(server):
    """A page holds 1,000 objects, and the mark is the last of all."""
    server.put({f"many/{part:04}.csv": b"gold,guess\nham,ham\n" for part in range(1100)})
    for path in ("many", "many/*.csv"):
        assert ff.Confusion.scan(server.url(path), **LABELS).rows == 1100
    server.put({"many/_temporary/0/1100.csv": CSV})
    with pytest.raises(ValueError, match="s3://preds/many has not finished"):
        ff.Confusion.scan(server.url("many"), **LABELS)


def test_a_partition_of_a_delta_table(server):
    server.put({"delta/_delta_log/0.json": b"{}", "delta/day=1/a.parquet": PARQUET})
    with pytest.raises(ValueError, match="s3://preds/delta is a Delta"):
        ff.Confusion.scan(server.url("delta/day=1"), **LABELS)


def test_what_is_not_there(server):
    for path in ("absent.csv", "absent/*.csv"):
        with pytest.raises(FileNotFoundError, match=r"matches s3://preds/absent[^?]*$"):
            ff.Confusion.scan(server.url(path), **LABELS)


def test_keys_in_the_url_are_used_and_never_shown(server, tmp_path, capsys):
    server.put({"login/a.parquet": PARQUET})
    saved = tmp_path / "saved.json"
    options = ["--true", "gold", "--pred", "guess", "--save", str(saved)]
    assert main(["report", server.url("login", f"{KEY}:{SECRET}@"), *options]) == 0
    assert main(["report", server.url("login", f"{KEY}:not-hush@"), *options]) == 2
    shown = "".join(capsys.readouterr()) + saved.read_text()
    assert "s3://preds/login could not be read" in shown
    assert "hush" not in shown


def assert_scan_fails_after(stop, server, name, monkeypatch):
    """`stop` is sent to the server once the first rows have been counted."""
    count = files.counted

    def count_and_stop(*arguments):
        part = count(*arguments)
        os.kill(server.process.pid, stop)
        os.waitid(os.P_PID, server.process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        return part

    monkeypatch.setattr(files, "counted", count_and_stop)
    monkeypatch.setenv("FOURFOLD_NUM_THREADS", "2")
    with pytest.raises(OSError, match=f"^s3://preds/{name}.* could not be read from its store"):
        ff.Confusion.scan(server.url(name), **LABELS)


def test_a_server_that_stops_answering(server, monkeypatch):
    server.put({f"frozen/{part}.parquet": PARQUET for part in range(40)})
    try:
        assert_scan_fails_after(signal.SIGSTOP, server, "frozen", monkeypatch)
    finally:
        os.kill(server.process.pid, signal.SIGCONT)


def test_a_server_that_dies_within_a_file(tmp_path, monkeypatch):
    with running(tmp_path) as server:
        server.put({"long.csv": CSV + CSV.partition(b"\n")[2] * 3000})
        assert_scan_fails_after(signal.SIGKILL, server, "long.csv", monkeypatch)
