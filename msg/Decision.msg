# Which words of an Utterance the listener accepted. The coordinator forwards it to the speaker,
# on ROBOT/feedback.

string game       # The game id, as in Round.
uint32 round      # The round number, from 1.
uint32 turn       # The turn's index in the round, from 0.
string speaker    # The speaking agent's name.
string listener   # The listening agent's name.
uint8[] accepted  # 1 or 0 for each entry of Utterance.sentences, in the same order.
