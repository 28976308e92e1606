# A speaker's words for one turn.
# rclpy converts a list of strings element by element, so no field has a string for each scene.

string game         # The game id, as in Round.
uint32 round        # The round number, from 1.
uint32 turn         # The turn's index in the round, from 0.
string speaker      # The speaking agent's name.
string listener     # The listening agent's name.
string scenes       # The scene ids, separated by newlines.
string[] words      # The distinct words of this turn, sorted.
uint16[] sentences  # Indices into `words`, row-major, scene count x sentence length, in the speaker's word order.
