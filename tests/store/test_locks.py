"""Files that others hold, and file systems without locks."""

import errno
import os
import subprocess
import sys
import time

import pytest

import hdlss_sim
from hdlss_sim.store import locks
from hdlss_sim.store.folder import Folder
from tests.study.support import built_in, snapshot, store

fcntl = pytest.importorskip("fcntl")
HOLDER = "import netCDF4, sys; file = netCDF4.Dataset(sys.argv[1], 'a'); print(flush=True); input()"


@pytest.fixture
def no_locks(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    return lambda: monkeypatch.setattr(fcntl, "flock", refuse)


def test_a_result_that_is_open_for_writing_is_not_called_damaged(tmp_path):
    store(built_in(), tmp_path)
    command = [sys.executable, "-c", HOLDER, tmp_path / "replications.nc"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        before = snapshot(tmp_path)
        with pytest.raises(hdlss_sim.InputError, match="open for writing"):
            store(built_in(replications=400), tmp_path)
        assert snapshot(tmp_path) == before
        holder.communicate(b"\n")


def test_nor_is_one_on_a_file_system_without_locks(tmp_path, monkeypatch, no_locks):
    def hdf_error(*_, **__):
        raise OSError(-101, "NetCDF: HDF error")

    store(built_in(), tmp_path)
    before = snapshot(tmp_path)
    no_locks()
    monkeypatch.setattr("hdlss_sim.store.result._open", hdf_error)
    with pytest.raises(hdlss_sim.InputError, match="HDF5_USE_FILE_LOCKING=FALSE"):
        store(built_in(replications=400), tmp_path)
    assert snapshot(tmp_path) == before


def test_a_soft_lock_holds_while_it_is_touched_and_then_lapses(tmp_path, monkeypatch, no_locks):
    no_locks()
    monkeypatch.setattr(locks, "BEAT_SECONDS", 0.01)
    marker, long_ago = tmp_path / ".hdlss.held", (time.time() - 3600,) * 2
    with Folder(tmp_path).held():
        os.utime(marker, long_ago)
        for _ in range(1000):
            time.sleep(0.01 * (marker.stat().st_mtime < time.time() - 60))
        with pytest.raises(hdlss_sim.InputError, match="lapses in 10"), Folder(tmp_path).held():
            pass
    marker.write_text("1\nanother-machine\n")
    with pytest.raises(hdlss_sim.InputError, match="another run"), Folder(tmp_path).held():
        pass
    os.utime(marker, long_ago)
    with Folder(tmp_path).held():
        assert b"another-machine" not in marker.read_bytes()


def test_the_folder_is_synced_before_checkpoints_are_deleted(tmp_path, monkeypatch):
    seen, fsync = [], os.fsync

    def watching(descriptor):
        if os.path.samestat(os.fstat(descriptor), tmp_path.stat()):
            seen.append(((tmp_path / "replications.nc").exists(), [*tmp_path.rglob("*.journal")]))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watching)
    store(built_in(), tmp_path)
    assert any(result and journals for result, journals in seen)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_folder_whose_name_is_not_utf_8_is_refused_before_any_work(tmp_path):
    with pytest.raises(hdlss_sim.InputError, match=r"caf\\xe9.*UTF-8"):
        store(built_in(), tmp_path / os.fsdecode(b"caf\xe9"))
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(("days", "used"), [(6, None), (8, False)])
def test_a_file_of_another_machine_may_be_in_use_for_a_week(days, used, tmp_path):
    path = tmp_path / f"hdlss-00000000-{2**22 + 1}-a.journal"  # no process here has that number
    path.touch()
    os.utime(path, (time.time() - days * 86400,) * 2)
    assert locks.in_use(path) is used
