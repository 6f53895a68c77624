import os
import shutil
import subprocess
import time
from functools import partial
from types import SimpleNamespace

import psutil
import pytest
from PIL import Image
from support import COMMAND, rows, run, scene, write_video

from headwise.batch.runners import on_cluster, on_this_machine
from headwise.batch.study import Study
from headwise.recording.settings import Settings

VIDEOS, FRAMES = 12, 300
CLUSTER = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("tree")
    (root / "day 1" / ".cache").mkdir(parents=True)
    frames = [scene((160, 120, 100, n)) for n in range(10)] * (FRAMES // 10)
    first = write_video(root / "day 1" / "0.mp4", frames, movflags="faststart")
    for number in range(1, VIDEOS):
        shutil.copy(first, first.with_stem(str(number)))
    for name in ("a.JPG", "b.png", "c.png", "day 1/.cache/skipped.png"):
        Image.fromarray(frames[0]).save(root / name)
    (root / "._a.JPG").write_text("stray")
    return root


@pytest.fixture
def tree(original, tmp_path):
    shutil.copytree(original, tmp_path / "tree")
    os.symlink(tmp_path / "tree", tmp_path / "tree" / "day 1" / "loop")
    return tmp_path / "tree"


@pytest.fixture(scope="module")
def expected(original, tmp_path_factory):
    table = tmp_path_factory.mktemp("expected") / "all.csv"
    run("batch", original, "-o", table)
    assert len(rows(table.read_text())) == VIDEOS * FRAMES + 3
    return table.read_text()


def parts(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob(".*parts/[!.]*.done")}


def wait_for_a_part(folder, process):
    while process.poll() is None and not parts(folder):
        time.sleep(0.01)


def test_a_table_for_each_video_and_a_summary_of_failures(tree, tmp_path):
    content, out = (tree / "day 1/0.mp4").read_bytes(), tmp_path / "out"
    (tree / "cut.mp4").write_bytes(content[: len(content) // 2])
    (tree / "bad.png").write_text("no")
    assert "17 files, 0 done earlier, 2 failed" in run("batch", tree, "-o", out, status=1).stderr
    assert [row["source"] for row in rows((out / "failures.csv").read_text())] == [
        "bad.png",
        "cut.mp4",
    ]
    assert [row["source"] for row in rows((out / "photos.csv").read_text())] == [
        "a.JPG",
        "b.png",
        "c.png",
    ]
    assert [path.name for path in out.glob("cut*")] == ["cut.mp4.partial.csv"]
    alone = run("estimate", "day 1/3.mp4", cwd=tree).stdout
    assert (out / "day 1/3.mp4.csv").read_text() == alone
    (tree / "cut.mp4").write_bytes(content)
    (tree / "bad.png").unlink()
    (out / "day 1/3.mp4.csv").unlink()
    run("batch", tree, "-o", out)
    assert sorted(path.name for path in out.glob("*.csv")) == ["cut.mp4.csv", "photos.csv"]
    assert (out / "day 1/3.mp4.csv").read_text() == alone


def test_resuming_after_a_kill_and_redoing_what_is_stale(tree, tmp_path, expected):
    arguments = ("batch", tree, "-o", tmp_path / "all.csv")
    with psutil.Popen([*COMMAND, *arguments, "--workers", "1"]) as process:
        wait_for_a_part(tmp_path, process)
        workers = process.children()
        process.kill()
    psutil.wait_procs(workers, timeout=2)
    assert all(not worker.is_running() or worker.status() == "zombie" for worker in workers)
    finished = parts(tmp_path)
    assert 0 < len(finished) < VIDEOS
    assert not (tmp_path / "all.csv").exists()
    run(*arguments)
    assert (tmp_path / "all.csv").read_text() == expected
    assert finished.items() <= parts(tmp_path).items()
    os.utime(tree / "day 1/5.mp4", (1, 1))
    assert "14 done earlier" in run(*arguments).stderr
    assert " 0 done earlier" in run(*arguments, "--fov", 60).stderr
    assert rows((tmp_path / "all.csv").read_text())[0]["reference"] == "camera"


def test_a_changed_model_file_makes_results_stale(tmp_path):
    from headwise.io.archive import model_path

    fingerprints = set()
    for name in ("rvm", "default"):
        shutil.copy(model_path(name), tmp_path / "model")
        fingerprints.add(Settings(str(tmp_path / "model")).fingerprint)
    assert len(fingerprints) == 2


def dying_on_b(work, job):
    if "b.png" in job.names:
        os._exit(9)
    work(job)


def test_a_file_that_kills_its_worker_costs_only_itself(tree, tmp_path):
    shutil.rmtree(tree / "day 1")
    study = Study(tree, tmp_path / "all.csv", Settings())
    summary = study.run(
        lambda work, jobs: on_this_machine(2, partial(dying_on_b, work), jobs), lambda *_: None
    )
    assert summary.failures == [("b.png", "its worker died")]
    assert [row["source"] for row in rows((tmp_path / "all.csv").read_text())] == ["a.JPG", "c.png"]


def test_a_cluster_that_loses_a_worker(tree, tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, **CLUSTER) as cluster:
        command = [
            *COMMAND,
            "batch",
            tree,
            "-o",
            tmp_path / "all.csv",
            "--cluster",
            cluster.scheduler_address,
        ]
        with subprocess.Popen(command) as process:
            wait_for_a_part(tmp_path, process)
            psutil.Process(cluster.workers[0].pid).kill()
            assert len(parts(tmp_path)) < VIDEOS
    assert process.returncode == 0
    assert (tmp_path / "all.csv").read_text() == expected


def test_a_cluster_without_workers_says_so_and_waits():
    distributed = pytest.importorskip("distributed")

    def told(message):
        messages.append(message)
        cluster.scale(1)

    job, messages = SimpleNamespace(key="sound"), []
    with distributed.LocalCluster(n_workers=0, **CLUSTER) as cluster:
        assert list(on_cluster(cluster.scheduler_address, told, repr, [job])) == [(job, None)]
    assert "no workers" in messages[0]


def test_a_cluster_runs_a_deadly_job_once(tmp_path):
    distributed = pytest.importorskip("distributed")

    def work(job):
        with open(tmp_path / job.key, "a") as file:
            file.write("run ")
        if job.key == "deadly":
            os._exit(9)

    jobs = [SimpleNamespace(key=key) for key in ("deadly", "sound")]
    # The worker is up first: Dask never replaces one that dies while it is starting.
    with distributed.LocalCluster(n_workers=1, **CLUSTER) as cluster:
        results = on_cluster(cluster.scheduler_address, print, work, jobs)
        causes = {job.key: cause for job, cause in results}
    assert causes == {"deadly": "its worker died", "sound": None}
    assert [(tmp_path / job.key).read_text() for job in jobs] == ["run "] * 2
