"""mhng extract: an observation table from images, a video or a bag."""

from pathlib import Path
from typing import Any

import click

INPUT_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("source", metavar="INPUT", type=INPUT_PATH)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The table to write.",
)
@click.option(
    "--features",
    default="default",
    metavar="NAME",
    help="default (shape and color), dinov2, paper (CNN and color histogram) or histograms "
    "(SIFT, sound and pressure).",
)
@click.option("--topic", "topics", multiple=True, help="A bag's image topic. Repeat for several.")
@click.option(
    "--every",
    type=click.FloatRange(min=0, max=1e6),
    default=0.0,
    metavar="SECONDS",
    help="The interval between the scenes of a video, or of a bag without cues. "
    "By default every frame is a scene.",
)
@click.option("--calibration", type=INPUT_PATH, help="A file from `mhng calibrate`.")
@click.option("--body", type=INPUT_PATH, help="The robot's joints and ranges, if not an iCub.")
@click.option(
    "--like",
    type=INPUT_PATH,
    metavar="DIR|TABLE",
    help="Use the extractor of that run or table, with its fitted PCA and codebooks.",
)
@click.option("--overwrite", is_flag=True, help="Replace the table if it exists.")
def command(source: Path, out: Path, overwrite: bool, **options: Any) -> None:
    """Make an observation table from an image, a directory of images, a video or a bag."""
    from mhng_ros.data.fitted_parameters import get_fitted_parameters_path
    from mhng_ros.data.output_lock import lock_output_file
    from mhng_ros.data.thumbnails import get_thumbnails_path
    from mhng_ros.perception.offline.extraction import extract
    from mhng_ros.perception.offline.input_guard import check_output_is_not_input

    inputs = [options["calibration"], options["body"], options["like"]]
    # A table may be kept in the input directory, unless its CSV files can be pressure recordings.
    reads_csv = options["features"] == "histograms" or options["like"]
    if reads_csv or out.suffix.lower() != ".csv" or not source.is_dir():
        inputs.append(source)
    check_output_is_not_input(out, inputs)
    companions = [get_thumbnails_path(out), get_fitted_parameters_path(out)]
    with lock_output_file(out, overwrite, companions):
        extraction = extract(source, **options)
        extraction.save(out)
    frame = extraction.frame
    click.echo(f"{out}: {len(frame)} rows in {frame['scene'].nunique()} scenes.", err=True)
