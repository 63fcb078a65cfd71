"""Against a real cluster of two nodes, which never looks beyond loopback."""

import json
import shutil
import signal
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from toys import tiny_checkpoint

from auditkit import InputError
from auditkit.running import sending, worker

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")

OFFLINE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray then takes 127.0.0.1 for its address, and does not ask for the route to a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
# No accelerator is looked for, since a TPU's details come from a cloud's metadata service.
NODE = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}}


@pytest.fixture(scope="module", autouse=True)
def ray():
    """Ray reads those variables when it is imported, which another library may have done already."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in OFFLINE.items():
            patch.setenv(name, value)
        module = import_module("ray")
        patch.setattr(module._private.ray_constants, "ENABLE_RAY_CLUSTER", False)
        yield module


@pytest.fixture
def cluster(ray, bench, monkeypatch):
    monkeypatch.setenv("SCRIPTED_FOLDER", str(bench.folder / "script"))
    # Even with the dashboard and the statistics off, its process would query the clouds' metadata services.
    monkeypatch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        monkeypatch.setenv("RAY_TMPDIR", folder)
        made = import_module("ray.cluster_utils").Cluster(enable_token_auth=False)
        try:
            made.add_node(include_dashboard=False, no_monitor=True, **NODE)
            yield made
        finally:
            made.shutdown()


def test_two_nodes_equal_a_serial_run_without_the_files_and_with_a_worker_killed(bench, cluster):
    cluster.add_node(**NODE)
    Path("helper.py").write_text("from pathlib import Path\nscale = lambda: int(Path('scale.txt').read_text())\n")
    Path("scale.txt").write_text("3")
    Path("own.py").write_text(
        "import helper\nexplain = lambda task: [task.seed % 7 + helper.scale() * len(u.text) for u in task.units]\n"
    )
    choices = {"explainer": "occlusion,own.py:explain", "settings": {"run.files": "scale.txt"}}
    bench.audit("serial", **choices)
    bench.script(doc0="wait", doc1="wait")

    def sabotage():
        try:
            bench.wait_for(lambda: len(set(bench.log("faults"))) == 2)
            workers = [psutil.Process(int(pid)) for pid in set(bench.log("faults"))]
            nodes = {each.ppid() for each in workers}
            # The replacement must manage without the originals.
            for name in ("scripted.py", "own.py", "helper.py", "scale.txt"):
                Path(name).unlink()
            folders = [Path(each.cwd()) for each in workers]
            workers[0].send_signal(signal.SIGKILL)
            # The other worker is still held, so only the replacement can take up the lost document.
            bench.wait_for(lambda: len(set(bench.log("faults"))) == 3)
            return nodes, folders
        finally:
            bench.script()

    with ThreadPoolExecutor() as pool:
        saboteur = pool.submit(sabotage)
        bench.audit(ray=cluster.address, **choices)
    nodes, folders = saboteur.result()
    assert len(nodes) == 2
    assert not any(folder.exists() for folder in folders)
    assert [line["status"] for line in bench.lines()] == ["ok"] * 12
    assert bench.results() == bench.results("serial")
    assert len(bench.log("loads")) == len(set(bench.log("loads"))) == 4
    bench.wait_for(lambda: not bench.alive())
    assert cluster.address not in Path("run/run.json").read_text()
    sys.modules.pop("helper")


def test_gpu_nodes_that_have_scaled_to_zero_get_workers_with_gpus_and_one_cap(bench, cluster, unbroken, capsys):
    state = import_module("ray.autoscaler.v2.sdk").get_cluster_resource_state
    client = import_module("ray._raylet").GcsClient(address=cluster.address)
    settings = {"model.device": "cuda", "model.max_inputs": 400}
    # The first worker is held, so that it cannot use up the cap before the second has loaded.
    bench.script(doc0="wait")
    with ThreadPoolExecutor() as pool:
        audit = pool.submit(bench.audit, ray=cluster.address, settings=settings, progress=True)
        try:
            bench.wait_for(lambda: audit.done() or "GPU" in str(state(client).pending_resource_requests))
        finally:
            # As Ray's autoscaler does for a waiting demand. The two GPUs exist only in Ray's books.
            cluster.add_node(wait=False, **NODE | {"num_cpus": 2, "num_gpus": 2})
        try:
            bench.wait_for(lambda: audit.done() or len(bench.log("loads")) == 3)
        finally:
            bench.script()
    audit.result()
    assert "start 6 workers, each with 1 CPU and 1 GPU" in capsys.readouterr().err
    assert len(set(bench.log("loads"))) == 3
    assert 200 < len(bench.log("inputs")) <= 400
    assert 0 < len(bench.results()) < 12 and all(line in unbroken for line in bench.results())


def test_a_model_folder_a_synonym_file_and_an_attack_load_from_their_copies(bench, tmp_path_factory, monkeypatch):
    from auditkit.auditing.request import Objects, make_request
    from auditkit.running.jobs import Job

    tiny_checkpoint("tiny", "bert")
    Path("near.json").write_text(json.dumps({"film": ["movie"], "cast": ["crew"]}))
    Path("attack.py").write_text("same = lambda recipe: recipe\n")
    synonyms = str(Path("near.json").absolute())
    attack = {"method": "attack.py:same", "synonyms": synonyms, "encoder": "none", "language_model": "none"}
    settings = {"attack": attack, "model": {"name": "tiny", "device": "cpu"}, "explainers": "occlusion"}
    serial = bench.audit(model="tiny", attack=None, limit=1, settings=settings)
    info = json.loads(Path("run/run.json").read_text())
    request = make_request(settings | {"data": {"dataset": "data.csv"}}, Objects())
    (paths, files), node = sending.paths_to_send(request.settings), tmp_path_factory.mktemp("node")
    row = next(request.source.rows())
    for path in files:
        (node / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, node / path)
    assert not any(Path("tiny").iterdir())
    monkeypatch.chdir(node)
    objects = sending.pickled(request.objects, remote=True)
    assert worker.load(request.settings, objects, info["model"]["sha256"], paths).resources == info["resources"]
    record = worker.next_record(Job(row, None, {"occlusion": ()})).model_dump()
    assert record["status"] == "ok"
    assert all(record[key] == serial.records[0][key] for key in ("explanation", "faithfulness", "attack"))


def test_a_wrong_address_is_refused_at_once(bench):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "127.0.0.1"):
            with pytest.raises(InputError, match="Cannot connect to a Ray cluster"):
                bench.audit(ray=address)
    assert not bench.log("loads")


def test_a_missing_extra_is_named(bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "auditkit.running.cluster", raising=False)
    with pytest.raises(InputError, match="pip install ray"):
        bench.audit(ray="auto")


@pytest.mark.parametrize(
    ("run", "cores", "gpus", "expected"),
    [
        ({}, [16, 16], 0, (8, 4, 0)),
        ({}, [1, 1], 0, (2, 1, 0)),
        ({}, [16, 16], 4, (4, 8, 1)),
        ({"workers": 8}, [16, 16], 4, (8, 4, 0.5)),
        ({"workers": 3}, [8, 8], 0, (3, 4, 0)),
        ({"threads": 2}, [8, 4], 0, (6, 2, 0)),
        ({"workers": 5}, [2], 0, (5, 1, 0)),
    ],
)
def test_a_cluster_is_divided(run, cores, gpus, expected):
    from auditkit.running.cluster import divide

    assert divide(run.get("workers"), run.get("threads"), cores, gpus) == expected
