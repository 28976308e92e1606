# From the scene source to one robot: when to sense. Until a cue is answered, a retry may carry a
# later stamp. After that, a retry has no effect.

uint8 LOOK=0   # Detect the objects in the first frame at or after the stamp.
uint8 ACTED=1  # The action has ended: take the first joint and hand samples at or after the stamp.

std_msgs/Header header        # The stamp is on the robot's clock. The frame is the table frame.
uint8 kind                    # LOOK or ACTED.
string scene                  # The scene's id in the observation table.
uint32 index                  # The scene's index in collection order, from 0.
string split                  # "train" or "test".
bool pointing                 # False: `attended` is unset, and the largest object is attended.
geometry_msgs/Point attended  # A point on or in the attended object, in meters in the table frame.
bool action_follows           # With LOOK: delay the observation until this scene's ACTED cue.
