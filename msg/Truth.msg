# A scene's ground-truth labels, for scoring only. No agent subscribes to it.

std_msgs/Header header  # The time at which the scene was set up. The frame is the table frame.
string scene            # The scene's id.
TrueObject[] objects    # Every object on the table.
