# One robot's observation of one scene. Only that robot's agent and the coordinator subscribe.

std_msgs/Header header    # The stamp of the LOOK cue. The frame is the table frame.
string agent              # The robot's name, as in the observation table's `agent` column.
string scene              # The scene's id.
uint32 index              # The scene's index in collection order, from 0.
string split              # "train" or "test".
string[] columns          # The feature names, each <modality>_<i>.
ObservedObject[] objects  # One for each detected object, of which exactly one is attended. Empty if the scene failed.
uint8[] picture           # A JPEG thumbnail of the attended object, for the report.
string problem            # The error message if the scene failed. Empty otherwise.
