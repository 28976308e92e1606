# One agent's latest sentence about one scene.

string speaker   # The agent's name.
string scene     # The scene's id.
string[] words   # In the speaker's word order.
bool[] accepted  # One for each entry of `words`: true if the listener accepted it.
