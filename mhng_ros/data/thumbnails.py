"""The thumbnails of a table's attended objects, stored in a zip file beside the table."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote
from zipfile import BadZipFile, ZipFile, ZipInfo

from mhng_ros.data.atomic_io import atomic_write
from mhng_ros.errors import InputError

Thumbnails = Mapping[tuple[str, str], bytes]  # (agent, scene) -> JPEG


def get_thumbnails_path(table: str | PathLike[str]) -> Path:
    return Path(table).with_suffix(".pictures.zip")


def write_thumbnails(table: str | PathLike[str], thumbnails: Thumbnails) -> None:
    """Write the non-empty `thumbnails` beside the table at the path `table`."""
    with (
        atomic_write(get_thumbnails_path(table)) as temporary_path,
        ZipFile(temporary_path, "w") as archive,
    ):
        for (agent, scene), jpeg in thumbnails.items():
            name = PurePosixPath(quote(agent, safe=""), f"{quote(scene, safe='')}.jpg")
            if jpeg:
                archive.writestr(ZipInfo(str(name)), bytes(jpeg))


def read_thumbnails(table: str | PathLike[str]) -> Thumbnails:
    """Read the thumbnails beside the table at the path `table`, if it has any."""
    path = get_thumbnails_path(table)
    if not path.is_file():
        return {}
    try:
        with ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
    except BadZipFile as error:
        raise InputError(f"{path} is damaged. Delete it, or extract the table again.") from error
    return {
        (unquote(agent), unquote(name.removesuffix(".jpg"))): jpeg
        for member, jpeg in members.items()
        for agent, _, name in [member.rpartition("/")]
    }


class LazyThumbnails(Mapping[tuple[str, str], bytes]):
    """The thumbnails beside `table_path`, read on first access, as most readers need none."""

    def __init__(self, table_path: str | PathLike[str]) -> None:
        self._table_path = Path(table_path).absolute()

    @cached_property
    def _thumbnails(self) -> Thumbnails:
        return read_thumbnails(self._table_path)

    def __getitem__(self, key: tuple[str, str]) -> bytes:
        return self._thumbnails[key]

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self._thumbnails)

    def __len__(self) -> int:
        return len(self._thumbnails)
