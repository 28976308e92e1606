"""Conversions between the protocol's dataclasses and ROS messages."""

from array import array
from typing import Any

import numpy as np

from mhng_ros import msg
from mhng_ros.errors import InvalidMessageError
from mhng_ros.game.schedule import Turn
from mhng_ros.protocol.messages import (
    AgentReply,
    AgentRequest,
    DecisionMessage,
    RequestKind,
    RoundMessage,
    TurnMessage,
    UtteranceMessage,
)
from mhng_ros.protocol.status import GameStatus


def build_round_message(message: RoundMessage) -> msg.Round:
    return msg.Round(
        game=message.game_id,
        round=message.round,
        speakers=[turn.speaker or "" for turn in message.turns],
        listeners=[turn.listener for turn in message.turns],
    )


def parse_round_message(message: msg.Round) -> RoundMessage:
    if len(message.speakers) != len(message.listeners):
        raise InvalidMessageError(
            f"Round.listeners has {len(message.listeners)} entries, expected "
            f"{len(message.speakers)} (one for each of Round.speakers)."
        )
    turns = list(map(_parse_turn, message.speakers, message.listeners))
    return RoundMessage(message.game, message.round, turns)


def build_utterance_message(message: UtteranceMessage) -> msg.Utterance:
    return msg.Utterance(
        scenes=message.scenes,
        words=message.words,
        sentences=array("H", message.word_indices.astype(np.uint16).tobytes()),
        **_build_turn_fields(message),
    )


def parse_utterance_message(message: msg.Utterance) -> UtteranceMessage:
    indices = np.asarray(message.sentences, np.intp)
    return UtteranceMessage(*_parse_turn_fields(message), message.scenes, message.words, indices)


def build_decision_message(message: DecisionMessage) -> msg.Decision:
    accepted = array("B", message.accepted.tobytes())
    return msg.Decision(accepted=accepted, **_build_turn_fields(message))


def parse_decision_message(message: msg.Decision) -> DecisionMessage:
    return DecisionMessage(*_parse_turn_fields(message), np.asarray(message.accepted, bool))


def build_request_message(request: AgentRequest) -> msg.AgentRequest:
    return msg.AgentRequest(
        game=request.game_id,
        number=request.number,
        kind=request.kind.value,
        round=request.next_round,
        settings=request.settings_json,
        checkpoint=array("B", request.checkpoint),
        columns=request.columns,
        scenes=request.scene_ids,
        sentences=request.sentences,
    )


def parse_request_message(agent: str, message: msg.AgentRequest) -> AgentRequest:
    if message.kind > max(RequestKind):
        raise InvalidMessageError(
            f"AgentRequest.kind is {message.kind}, expected START, LEARN, SAVE or END."
        )
    return AgentRequest(
        agent=agent,
        game_id=message.game,
        number=message.number,
        kind=RequestKind(message.kind),
        next_round=message.round,
        settings_json=message.settings,
        checkpoint=bytes(message.checkpoint),
        columns=message.columns,
        scene_ids=message.scenes,
        sentences=message.sentences,
    )


def build_reply_message(reply: AgentReply) -> msg.AgentReply:
    return msg.AgentReply(
        game=reply.game_id,
        number=reply.number,
        lost=reply.is_session_lost,
        waiting_for=reply.waiting_for,
        problem=reply.error,
        words=reply.sentence_length,
        checkpoint=array("B", reply.checkpoint),
    )


def parse_reply_message(agent: str, message: msg.AgentReply) -> AgentReply:
    return AgentReply(
        agent=agent,
        game_id=message.game,
        number=message.number,
        is_session_lost=message.lost,
        waiting_for=message.waiting_for,
        error=message.problem,
        sentence_length=message.words,
        checkpoint=bytes(message.checkpoint),
    )


def build_status_message(status: GameStatus) -> msg.Status:
    """Return the message without its stamp."""
    return msg.Status(
        game=status.game_id,
        phase=status.phase.value,
        scenes=status.scene_count,
        rounds=status.round_count,
        acceptance=status.acceptance,
        agreement=status.agreement,
        remarks=[
            msg.Remark(
                speaker=remark.speaker,
                scene=remark.scene_id,
                words=remark.words,
                accepted=remark.accepted,
            )
            for remark in status.remarks
        ],
    )


def _build_turn_fields(message: TurnMessage) -> dict[str, Any]:
    return {
        "game": message.game_id,
        "round": message.round,
        "turn": message.turn_index,
        "speaker": message.turn.speaker or "",
        "listener": message.turn.listener,
    }


def _parse_turn_fields(message: msg.Utterance | msg.Decision) -> tuple[str, int, int, Turn]:
    return message.game, message.round, message.turn, _parse_turn(message.speaker, message.listener)


def _parse_turn(speaker: str, listener: str) -> Turn:
    return Turn(speaker or None, listener)
