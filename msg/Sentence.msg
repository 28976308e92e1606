# A tutor's sentence about a scene, for one robot.

string text   # Words in any script, separated by spaces.
string scene  # The id of a training scene. Empty for the latest one.
