# The ground truth of one simulated object.

geometry_msgs/Point position  # The center, in meters in the table frame.
bool attended                 # True for the scene's attended object.
string[] modalities           # The names of the labeled modalities. Only the attended object has `action`.
string[] labels               # One for each entry of `modalities`.
