# From the coordinator to one agent, between rounds. It is retried until the AgentReply arrives.

uint8 START=0  # Join the game: restore the checkpoint if there is one, or else start on the scenes.
uint8 LEARN=1  # Add the new scenes and the sentences.
uint8 SAVE=2   # Reply with a checkpoint.
uint8 END=3    # The game is over.

string game         # The game id, as in Round.
uint32 number       # The request's sequence number in this game, from 0.
uint8 kind          # START, LEARN, SAVE or END.
uint32 round        # The number of the next round, from 1.
string settings     # With START: the game's settings, as a JSON object.
uint8[] checkpoint  # With START: this agent's checkpoint from an earlier SAVE, or empty.
string[] columns    # With START: the feature columns of the whole table, each <modality>_<i>.
string[] scenes     # With START or LEARN: the ids of training scenes, in the game's order.
string[] sentences  # One for each entry of `scenes`: a tutor's space-separated words, or empty.
