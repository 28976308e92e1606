# The state of the game. The coordinator publishes it a few times per second.

string GATHERING=gathering  # Scenes are being collected.
string PLAYING=playing      # Rounds are being played.
string PAUSED=paused        # Waiting for the resume or step service.
string FINISHED=finished    # The game is over.

builtin_interfaces/Time stamp  # The publication time, on the coordinator's clock.
string game                    # The game id, as in Round. Empty until play starts.
string phase                   # One of the four constants.
uint32 scenes                  # The number of scenes collected, training and test.
uint32 rounds                  # The number of rounds played.
float64 acceptance             # The fraction of words accepted in the last round, from 0 to 1.
float64 agreement              # The fraction of words that replies repeated in the last round, from 0 to 1.
Remark[] remarks               # One for each agent that has spoken, about the latest training scene.
