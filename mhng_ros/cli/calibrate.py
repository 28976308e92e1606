"""mhng calibrate: a fixed camera's pose from an image of a printed board."""

from contextlib import ExitStack
from pathlib import Path

import click

INPUT_PATH = click.Path(path_type=Path)
OUTPUT_PATH = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("source", metavar="[INPUT]", type=INPUT_PATH, required=False)
@click.option("--out", type=OUTPUT_PATH, help="The calibration file to write.")
@click.option("--board", type=OUTPUT_PATH, help="Write the page to print, such as board.pdf.")
@click.option(
    "--camera-info",
    type=INPUT_PATH,
    help="The intrinsics: camera_calibration's YAML or ost.txt, or an OpenCV FileStorage file.",
)
@click.option(
    "--fov",
    type=click.FloatRange(5, 170),
    metavar="DEGREES",
    help="The horizontal field of view, for a camera without calibrated intrinsics.",
)
@click.option("--topic", help="A bag's image topic, if it has several.")
@click.option(
    "--square",
    type=click.FloatRange(0.005, 0.5),
    default=0.035,
    show_default=True,
    metavar="METRES",
    help="The side length of a printed square.",
)
@click.option("--overwrite", is_flag=True, help="Replace the files if they exist.")
def command(
    source: Path | None,
    out: Path | None,
    board: Path | None,
    camera_info: Path | None,
    fov: float | None,
    topic: str | None,
    square: float,
    overwrite: bool,
) -> None:
    """Estimate a camera's pose over the table from an image, video or bag of the printed board."""
    from mhng_ros.data.atomic_io import atomic_write, write_text
    from mhng_ros.data.output_lock import lock_output_file
    from mhng_ros.perception.charuco import calibrate_file, render_board_page
    from mhng_ros.perception.offline.input_guard import check_output_is_not_input

    if (source is None) != (out is None) or not (source or board):
        raise click.UsageError("Give --board board.pdf to print, then INPUT and --out FILE.")
    with ExitStack() as locks:
        for path in filter(None, (board, out)):
            check_output_is_not_input(path, [source, camera_info])
            locks.enter_context(lock_output_file(path, overwrite))
        if board:
            page = render_board_page(board)
            with atomic_write(board) as temporary_path:
                temporary_path.write_bytes(page)
            click.echo(f"Print {board} at 100%, and lay it where both cameras see it.")
        if source and out:
            calibration = calibrate_file(source, camera_info, fov, topic, square)
            write_text(out, calibration.to_yaml())
            position = "({:z.3f}, {:z.3f}, {:z.3f})".format(*calibration.table_from_camera[:3, 3])
            click.echo(
                f"{out}: the camera is at {position} m. Error: {calibration.error:.2f} pixels."
            )
