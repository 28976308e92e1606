# A robot's interpretation of a command. Every command gets one.

string CHOSEN=chosen        # One object matches the words.
string AMBIGUOUS=ambiguous  # Several objects match.
string ABSENT=absent        # No object matches.
string UNKNOWN=unknown      # The words are not a sentence of the robot's language.

string command                # The received words, separated by spaces.
string outcome                # One of the four constants. The fields below are set only with CHOSEN.
geometry_msgs/Point target    # The detected center of the object, in meters in the table frame.
geometry_msgs/Vector3 offset  # The predicted hand position, in meters from `target` along the table frame's axes.
float64 opening               # The predicted finger opening, from 0 (closed) to 1 (open).
