"""The agent, the schedule of turns, and the round loop."""
