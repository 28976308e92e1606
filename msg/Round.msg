# The coordinator starts a round. It retries until every turn has its Decision.

string game         # The game id. It changes whenever the game restores a checkpoint.
uint32 round        # The round number, from 1.
string[] speakers   # The speaker's name for each turn. An agent takes its turns in this order.
string[] listeners  # The listener's name for each turn.
