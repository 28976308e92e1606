import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from in_memory_game import InMemoryGame
from ros_games import assert_same_as_in_one_process

from mhng_ros.analysis.run_directory import load_run
from mhng_ros.data.table import read_table
from mhng_ros.errors import InputError
from mhng_ros.protocol.checkpoint_store import CheckpointStore, ResumeConfig
from mhng_ros.settings import load_settings

# `mhng robots --seed 3 --rounds 8` of version 0.1.0 with each preset, interrupted after round 2.
FORMAT_1 = Path(__file__).with_name("unfinished-format-1.zip")
CONFIG = ResumeConfig(settings=load_settings(), table="", online=False)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_unfinished_run_of_format_1_resumes(tmp_path, preset):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    store = CheckpointStore(tmp_path / preset)
    assert not store.is_empty()
    first_records = store.load_history(2)
    game = InMemoryGame(
        tmp_path / preset, store.load_config().settings, read_table(store.table_path)
    )
    game.finish()
    assert "2 agents play on 30 scenes, from round 3." in game.log
    history = load_run(tmp_path / preset).history
    assert [record.round for record in history] == list(range(1, 9))
    assert history[:2] == [pytest.approx(record) for record in first_records]
    assert not store.directory.exists()
    if preset == "paper":
        assert_same_as_in_one_process(tmp_path / preset)


def test_stored_keys_are_those_of_format_1(start_game, output_directory, tmp_path, table):
    def read_keys(directory):
        with ZipFile(directory / "unfinished/game.zip") as archive:
            state, members = json.loads(archive.read("progress.json")), archive.namelist()
        return (
            members,
            list(state),
            list(json.loads((directory / "unfinished/terms.json").read_text())),
        )

    shutil.unpack_archive(FORMAT_1, tmp_path)
    start_game(table).run_until((output_directory / "unfinished/game.zip").exists)
    assert read_keys(output_directory) == read_keys(tmp_path / "paper")
    (output_directory / "unfinished/sentences.json").write_text('[["robot_a","3","red ball"]]')
    assert CheckpointStore(output_directory).load_sentences() == [("robot_a", "3", "red ball")]


def test_a_users_other_files_survive_initialization_and_the_game(
    start_game, output_directory, table
):
    store = CheckpointStore(output_directory)
    user_file = store.directory / "drafts" / "notes.txt"
    user_file.parent.mkdir(parents=True)
    user_file.write_text("mine")
    assert store.is_empty()
    store.initialize(CONFIG)
    assert store.exists
    start_game(table).finish()
    assert sorted(store.directory.rglob("*")) == [user_file.parent, user_file]
    assert (user_file.read_text(), store.exists) == ("mine", False)


@pytest.mark.parametrize(
    "name", ["", "observations.csv", "earlier.csv", "terms.json", "game.zip", "sentences.json"]
)
def test_a_users_file_with_a_reserved_name_is_not_replaced(
    start_game, output_directory, table, name
):
    user_file = output_directory / "unfinished" / name
    user_file.parent.mkdir(parents=True)
    user_file.write_text("mine")
    with pytest.raises(InputError, match=f"{user_file} is"):
        CheckpointStore(output_directory).initialize(CONFIG)
    with pytest.raises(InputError, match=f"{user_file} is"):
        start_game(table, overwrite=True)
    assert user_file.read_text() == "mine"


def test_initialization_discards_an_earlier_game(tmp_path):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    store = CheckpointStore(tmp_path / "paper")
    store.initialize(CONFIG)
    assert [path.name for path in store.directory.iterdir()] == ["terms.json"]
    assert (store.load_config(), store.is_empty()) == (CONFIG, True)


def test_corrupt_checkpoint_is_named(tmp_path):
    store = CheckpointStore(tmp_path)
    store.initialize(CONFIG)
    (store.directory / "game.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"game\.zip is corrupt"):
        store.load_checkpoint()
