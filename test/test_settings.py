import ast
from importlib.resources import files
from typing import get_args

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import mhng_ros
from mhng_ros import InputError, Settings, limits, load_settings
from mhng_ros.settings import Acceptance, Model, Preset

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)
VALID_VALUES = st.fixed_dictionaries(
    {},
    optional={
        "preset": st.sampled_from(get_args(Preset)),
        "model": st.sampled_from(get_args(Model)),
        "acceptance": st.sampled_from(get_args(Acceptance)),
        "mec": st.booleans(),
        "agents": st.integers(1, limits.MAX_AGENTS),
        "vocabulary": st.integers(1, limits.MAX_WORDS),
        "rounds": st.integers(1, 10**9),
        "seed": st.integers(0, 2**63 - 1),
        "word_prior": st.floats(1e-12, 1e6),
    },
)
ANY_VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists
)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return tmp_path_factory.mktemp("settings") / "config.yaml"


@SEEDED
@given(VALID_VALUES)
def test_settings_keep_their_values_through_a_yaml_round_trip(config, values):
    loaded = load_settings(**values)
    assert {name: getattr(loaded, name) for name in values} == values
    config.write_text(yaml.safe_dump(loaded.model_dump(mode="json")))
    assert load_settings(config) == loaded


@SEEDED
@given(st.sampled_from(list(Settings.model_fields)), ANY_VALUE)
def test_any_value_is_accepted_or_refused_by_name(config, name, value):
    config.write_text(yaml.safe_dump({name: value}))
    try:
        assert isinstance(load_settings(config), Settings)
    except InputError as error:
        assert f"`{name}`" in str(error)


def test_flags_override_the_file_which_overrides_the_preset(config):
    config.write_text("preset: paper\nseed: 3\nvocabulary: 20")
    loaded = load_settings(config, seed=4, vocabulary=None)
    assert (loaded.seed, loaded.vocabulary, loaded.categories) == (4, 20, 10)


def test_a_runs_config_does_not_override_another_preset(config):
    config.write_text(yaml.safe_dump(load_settings(preset="paper", seed=5).model_dump(mode="json")))
    assert load_settings(config, preset="default") == load_settings(seed=5)


def test_a_topology_file_is_relative_to_the_file_that_names_it(tmp_path):
    (tmp_path / "edges.txt").write_text("a b\nb c\n")
    (tmp_path / "config.yaml").write_text("topology: edges.txt")
    expected = (("a", "b"), ("b", "c"))
    assert load_settings(tmp_path / "config.yaml").topology == expected
    assert load_settings(topology=tmp_path / "edges.txt").topology == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vocabluary: 5", "no setting `vocabluary`. Did you mean `vocabulary`"),
        ("agents: 1001", "`agents` is 1001"),
        ("word_prior: .nan", "`word_prior` is nan"),
        ("- seed", "name: value"),
        ("seed: [", "cannot be read as YAML"),
    ],
)
def test_an_invalid_file_gives_a_specific_error(config, text, message):
    config.write_text(text)
    with pytest.raises(InputError, match=message):
        load_settings(config)


@pytest.mark.parametrize("name", mhng_ros.__all__)
def test_every_public_name_exists_and_has_a_docstring(name):
    assert getattr(mhng_ros, name).__doc__


def test_the_type_stub_imports_every_public_name_from_its_module():
    stub = ast.parse((files("mhng_ros") / "__init__.pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    assert {name.asname: node.module for node in imports for name in node.names} == {
        name: getattr(mhng_ros, name).__module__ for name in mhng_ros.__all__
    }
