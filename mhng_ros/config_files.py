"""Parsers for the configuration files that users write: YAML mappings and edge lists."""

import re
from pathlib import Path
from typing import Any

import yaml

from mhng_ros.errors import InputError

Edges = tuple[tuple[str, str], ...]


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file that holds a mapping. A repeated key, at any depth, is an InputError."""
    try:
        with path.open("rb") as file:
            content = yaml.load(file, _UniqueKeyLoader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read as YAML: {error}") from error
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold lines of the form `name: value`.")
    return {str(name): value for name, value in (content or {}).items()}


def read_edges(path: Path) -> Edges:
    """Read two agent names a line, separated by a comma, a semicolon, a tab or spaces."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise InputError(
            f"`topology` is {path}, expected complete, ring, star or a UTF-8 file of edges: {error}"
        ) from error
    edges = []
    for line_number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        cells = re.split("[,;\t]", text) if re.search("[,;\t]", text) else text.split()
        names = [name for cell in cells if (name := cell.strip().strip('"'))]
        if len(names) == 2:
            edges.append((names[0], names[1]))
        elif names:
            raise InputError(f"{path}, line {line_number}: expected two agent names, not `{line}`.")
    return tuple(edges)


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last value of a repeated key, which the YAML specification forbids."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        # Checked before construction, which expands `<<` merges into keys that may be overridden.
        node = super().compose_mapping_node(anchor)
        line_by_key: dict[str, int] = {}
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                line = key.start_mark.line + 1
                if key.value in line_by_key:
                    raise InputError(
                        f"{self.name}, line {line}: the key `{key.value}` is already on line "
                        f"{line_by_key[key.value]}. Merge the two entries, or remove one."
                    )
                line_by_key[key.value] = line
        return node
