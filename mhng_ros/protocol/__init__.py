"""The distributed game: the coordinator, the agent sessions and their stores."""
