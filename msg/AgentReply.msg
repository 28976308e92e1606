# From one agent to the coordinator. No other agent subscribes to it.

string game         # The game id of the AgentRequest or Round that this answers.
uint32 number       # The sequence number of that request.
bool lost           # True if the agent is not in this game, as after a restart, and needs a START.
string waiting_for  # The input that the request is blocked on, as text. Empty if it is not blocked.
string problem      # The error message if the request failed. Empty otherwise.
uint32 words        # With START: the sentence length, in words.
uint8[] checkpoint  # With SAVE: the agent's state, as the bytes of an agents/*.npz file.
