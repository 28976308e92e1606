"""One writer at a time, which replaces only the unmodified files that it recorded."""

import subprocess
import sys
from pathlib import Path

import pytest

from mhng_ros.data.output_directory import MANIFEST_FILENAME, OutputDirectory
from mhng_ros.data.output_lock import lock_output_file
from mhng_ros.errors import InputError

PATTERNS = ["*.txt", "parts/*.txt"]
LOCK_HOLDER = """
import sys
from pathlib import Path
from mhng_ros.data.atomic_io import atomic_write
from mhng_ros.data.output_directory import OutputDirectory
from mhng_ros.data.output_lock import lock_output_file

directory, file = map(Path, sys.argv[1:])
with OutputDirectory(directory, "run", [], overwrite=False) as output, output.stage():
    with lock_output_file(file, False), atomic_write(file) as temporary_path:
        temporary_path.write_text("incomplete")
        print("locked", flush=True)
        input()
"""


def open_output(path, kind="run", **options):
    return OutputDirectory(path, kind, PATTERNS, **{"overwrite": True} | options)


def stage_files(output, files):
    with output.stage() as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def write_files(path, files, **options):
    with open_output(path, **options) as output:
        stage_files(output, files)


def read_files(directory):
    files = [path for path in directory.rglob("*") if path.is_file()]
    return {
        str(path.relative_to(directory)): path.read_text()
        for path in files
        if path.name != MANIFEST_FILENAME
    }


def test_a_second_writer_is_refused_until_the_first_is_killed(tmp_path):
    directory, file = tmp_path / "run", tmp_path / "table.csv"
    command = [sys.executable, "-c", LOCK_HOLDER, directory, file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"locked\n"
        with pytest.raises(InputError, match="run is locked by another process"):
            open_output(directory)
        with pytest.raises(InputError, match="csv is locked"), lock_output_file(file, True):
            pass
        holder.kill()
    write_files(directory, {"a.txt": "new"})
    with lock_output_file(file, False):
        file.write_text("new")
    assert read_files(tmp_path) == {"run/a.txt": "new", "table.csv": "new"}
    assert sorted(path.name for path in directory.iterdir()) == [MANIFEST_FILENAME, "a.txt"]


def test_a_writer_may_work_under_its_launchers_lock(tmp_path):
    with open_output(tmp_path):
        write_files(tmp_path, {"a.txt": "new"}, locked=True)
        with pytest.raises(InputError, match="is locked"):
            open_output(tmp_path)
    assert read_files(tmp_path) == {"a.txt": "new"}


def test_recorded_files_are_replaced_or_deleted_and_a_users_files_remain(tmp_path):
    write_files(tmp_path, {"a.txt": "old", "parts/b.txt": "old"})
    user_files = {"parts/mine.txt": "mine", ".partial/draft": "mine"}
    for name, text in user_files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="pass --overwrite"):
        open_output(tmp_path, overwrite=False, reserved=["a.txt"])
    write_files(tmp_path, {"a.txt": "new"}, reserved=["a.txt"])
    assert read_files(tmp_path) == {"a.txt": "new", **user_files}


def test_the_files_of_another_kind_of_writer_are_refused(tmp_path):
    write_files(tmp_path, {"a.txt": "old"}, kind="sweep")
    with pytest.raises(InputError, match=r"a\.txt is not a known"):
        open_output(tmp_path)


def test_a_file_in_place_of_a_subdirectory_is_refused(tmp_path):
    (tmp_path / "parts").write_text("mine")
    with pytest.raises(InputError, match="parts is a file, expected a directory"):
        open_output(tmp_path)


def test_a_file_modified_during_the_work_is_kept_and_so_is_the_result(tmp_path):
    write_files(tmp_path, {"a.txt": "old"})
    with open_output(tmp_path) as output:
        (tmp_path / "a.txt").write_text("mine")
        with pytest.raises(InputError, match=r"a\.txt was modified.*new files are in"):
            stage_files(output, {"a.txt": "new"})
    (unsaved,) = tmp_path.glob("unsaved-*")
    assert read_files(tmp_path) == {"a.txt": "mine", f"{unsaved.name}/a.txt": "new"}


def test_a_failure_between_two_renames_leaves_the_directory_replaceable(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.txt": "1", "b.txt": "1"})
    replace = Path.replace

    def replace_or_fail(path, target):
        if target.name == "b.txt":
            raise SystemExit
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", replace_or_fail)
        write_files(tmp_path, {"a.txt": "2", "b.txt": "2"})
    assert read_files(tmp_path) == {"a.txt": "2", "b.txt": "1"}
    write_files(tmp_path, {"a.txt": "3"})
    assert read_files(tmp_path) == {"a.txt": "3"}


def test_an_existing_companion_file_needs_overwrite(tmp_path):
    (companion := tmp_path / "table.pictures.zip").write_text("mine")
    with (
        pytest.raises(InputError, match=r"pictures\.zip already exists"),
        lock_output_file(tmp_path / "table.csv", False, [companion]),
    ):
        pass
