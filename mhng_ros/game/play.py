"""The game in one process."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress

from mhng_ros.data.table import AgentView, Table, TableSource, read_table
from mhng_ros.errors import InputError
from mhng_ros.game.agent import Agent
from mhng_ros.game.players import get_player_views
from mhng_ros.game.schedule import RoundRecord, Schedule, Turn
from mhng_ros.game.validation import check_memory
from mhng_ros.model.arrays import find_observed_rows
from mhng_ros.settings import Settings, load_settings

OnRound = Callable[[RoundRecord], object] | None


@dataclass(frozen=True)
class Run:
    """A finished game.

    settled: whether the lexicon settled, or None if the number of rounds was fixed. It is never
        true for agents that parse the same sentence differently.
    """

    table: Table
    settings: Settings
    agents: dict[str, Agent]
    history: list[RoundRecord]
    settled: bool | None

    def __post_init__(self) -> None:
        if (
            self.settled
            and self.settings.model != "csl"
            and _have_order_conflict(self.agents.values())
        ):
            object.__setattr__(self, "settled", False)

    @property
    def views(self) -> dict[str, AgentView]:
        """Each agent's part of the table."""
        return get_player_views(self.table, self.settings)


def play(table: TableSource, settings: Settings | None = None, on_round: OnRound = None) -> Run:
    """Play on the training scenes of `table`. `on_round` is called after each round."""
    table, settings = read_table(table), settings or load_settings()
    check_playable(table, settings)
    views = get_player_views(table, settings)
    schedule = Schedule(list(views), settings)
    agents = {name: make_agent(name, view, table, settings) for name, view in views.items()}
    play_rounds(agents, schedule, on_round)
    return Run(table, settings, agents, schedule.history, schedule.settled)


def check_playable(table: Table, settings: Settings) -> None:
    """Raise InputError if no game with `settings` can be played on `table`."""
    if (count := int((~table.is_test).sum())) < 2:
        raise InputError(f"{table.source} has {count} training scenes. A game needs at least two.")
    has_tutor = all(any(compress(view.sentences, ~table.is_test)) for view in table.views.values())
    if settings.model == "csl" and not has_tutor:
        raise InputError(
            f"{table.source}: the model csl learns from a tutor, so every agent needs training "
            "scenes with words in a `sentence` column."
        )
    check_memory(table, settings)


def make_agent(name: str, view: AgentView, table: Table, settings: Settings) -> Agent:
    """Return an agent with the training scenes and tutor sentences of `view`, without labels."""
    is_training = ~table.is_test
    observations = view.observations if is_training.all() else view.observations.select(is_training)
    try:
        return Agent(name, observations, settings, list(compress(view.sentences, is_training)))
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from error


def play_rounds(agents: dict[str, Agent], schedule: Schedule, on_round: OnRound = None) -> None:
    """Play until `schedule` is finished."""
    while not schedule.finished:
        for turn in schedule.get_turns():
            _play_turn(agents, turn, schedule)
        record = schedule.end_round()
        if on_round:
            on_round(record)


def _play_turn(agents: dict[str, Agent], turn: Turn, schedule: Schedule) -> None:
    listener = agents[turn.listener]
    if turn.speaker is not None:
        speaker = agents[turn.speaker]
        is_joint = listener.settings.acceptance == "joint"
        utterance = speaker.speak_jointly(listener) if is_joint else speaker.speak()
        accepted = listener.listen(utterance)
        speaker.receive_decision(accepted)
        schedule.record_turn(turn, utterance, accepted)
    listener.learn()


def _have_order_conflict(agents: Iterable[Agent]) -> bool:
    """Return whether two agents observe one modality, and have it at different positions."""
    positions: dict[str, int] = {}
    return any(
        positions.setdefault(modality, position) != position
        for learner in (agent.learner for agent in agents)
        for position, slot in enumerate(learner.order)
        for modality in learner.slots[slot]
        if find_observed_rows(learner.observations.features[modality]).any()
    )
