# All objects that one robot detects on the table in one frame.

std_msgs/Header header    # The image's stamp and optical frame.
Cue cue                   # The LOOK cue that this answers. Its scene is empty in the live stream.
bool calibrated           # True if positions are in the table frame.
float64[12] projection    # If calibrated: the row-major 3x4 matrix from meters in the table frame to undistorted pixels.
DetectedObject[] objects  # Largest first.
