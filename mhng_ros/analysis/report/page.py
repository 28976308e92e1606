"""Render the report template. Jinja's autoescaping keeps user text from becoming markup."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mhng_ros import __version__
from mhng_ros.analysis import figures
from mhng_ros.analysis.evaluation import RunEvaluation
from mhng_ros.analysis.metric_descriptions import describe_scores
from mhng_ros.analysis.report.examples import ReportExamples
from mhng_ros.analysis.summary import format_outcome
from mhng_ros.data.atomic_io import write_text


def write_page(evaluation: RunEvaluation, metrics: dict[str, Any], directory: Path) -> None:
    """Write report.html, and each of its figures as figures/<name>.svg, to `directory`."""
    draw_functions = {
        "words-by-modality": figures.draw_words_by_modality,
        "words-by-category": figures.draw_words_by_category,
        "map": figures.draw_map,
    }
    if any(record.words for record in evaluation.run.history):
        draw_functions["rounds"] = figures.draw_rounds
    svgs = {name: figures.render_svg(draw, evaluation) for name, draw in draw_functions.items()}
    for name, svg in svgs.items():
        write_text(directory / "figures" / f"{name}.svg", svg)

    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    page = environment.get_template("page.html").render(
        evaluation=evaluation,
        examples=ReportExamples(evaluation),
        figures={name: svg.encode() for name, svg in svgs.items()},
        map_modality="/".join(dict.fromkeys(figures.select_map_modalities(evaluation)[1])),
        outcome=format_outcome(evaluation.run),
        metrics=metrics,
        scores=describe_scores(metrics),
        settings=evaluation.run.settings.model_dump(mode="json"),
        version=__version__,
    )
    write_text(directory / "report.html", page)
