import stat
import zipfile

import pytest

from hall_platform.embedded.datadir import DataDir, read_json
from tests.harness import Cluster, Up, artifact_text, run_agenthall


async def test_tasks_that_were_paused_or_running_finish_after_a_restore(tmp_path):
    backup, restored = tmp_path / "backup.zip", DataDir(tmp_path / "restored")
    with Cluster(env={"AGENTHALL_LEASE_SECONDS": "3"}) as cluster:
        probe = cluster.client()
        (cluster.data.files / "acme").mkdir()
        (cluster.data.files / "acme/receipt").write_bytes(b"\x00paid")
        paused = await probe.send("ask")
        running = await probe.send("chunks 20 200", wait=False)
        await probe.until(running["id"], "working")
        cluster.freeze("worker-1")  # so that the task is still running, however long the backup takes
        with cluster.data.held():  # as `up` does
            cluster.run("backup", backup)
        assert (await probe.get(running["id"]))["status"]["state"] == "TASK_STATE_WORKING"
        key, secrets = cluster.key(), read_json(cluster.data.secrets)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    result = run_agenthall("restore", backup, "--data-dir", restored.path)
    assert result.returncode == 0, result.stderr
    assert (restored.files / "acme/receipt").read_bytes() == b"\x00paid"
    assert read_json(restored.secrets) == secrets
    with Up(restored.path, "--server", "daphne") as up:
        assert up.key() == key
        assert artifact_text(await up.client().send("the answer", taskId=paused["id"])) == "the answer"
        assert artifact_text(await up.client().until(running["id"], "completed")).split() == [*map(str, range(20))]

    up.run("backup", tmp_path / "stopped.zip")
    assert "database.dump" in zipfile.ZipFile(tmp_path / "stopped.zip").namelist()
    assert "exists already" in run_agenthall("backup", backup, "--data-dir", restored.path).stderr


def test_restore_leaves_a_folder_in_use_alone(tmp_path):
    (tmp_path / "precious").touch()
    result = run_agenthall("restore", "backup.zip", "--data-dir", tmp_path)
    assert result.returncode == 1 and "not empty" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("member", [None, "notes.txt"])
def test_a_file_that_is_no_backup_restores_nothing(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "wrong.zip", "w") as archive:
        archive.writestr(member or "database.dump", "text")
    if not member:
        (tmp_path / "wrong.zip").write_bytes((tmp_path / "wrong.zip").read_bytes()[:-30])
    result = run_agenthall("restore", "wrong.zip", cwd=tmp_path)
    assert result.returncode == 1 and "not a whole Agenthall backup" in result.stderr
    assert not any((tmp_path / ".agenthall").iterdir())
