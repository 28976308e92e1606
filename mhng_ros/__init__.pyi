from mhng_ros.analysis.queries import describe as describe
from mhng_ros.analysis.queries import imagine as imagine
from mhng_ros.analysis.run_directory import load_run as load_run
from mhng_ros.analysis.run_directory import write_report as write_report
from mhng_ros.analysis.run_directory import write_run as write_run
from mhng_ros.analysis.scores import score_run as score_run
from mhng_ros.data.synthetic import synthesize as synthesize
from mhng_ros.data.table import read_table as read_table
from mhng_ros.data.table import write_table as write_table
from mhng_ros.errors import InputError as InputError
from mhng_ros.experiments.papers.reproduce import reproduce as reproduce
from mhng_ros.experiments.sweep import sweep as sweep
from mhng_ros.game.agent import Agent as Agent
from mhng_ros.game.play import play as play
from mhng_ros.game.resume import resume as resume
from mhng_ros.game.resume import teach as teach
from mhng_ros.perception.offline.extraction import extract as extract
from mhng_ros.settings import Settings as Settings
from mhng_ros.settings import load_settings as load_settings

__version__: str
