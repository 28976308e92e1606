# One object in one camera frame.

sensor_msgs/RegionOfInterest region  # The crop's bounding box in the undistorted image, in pixels.
uint8[] pixels                       # The crop, row-major, region.height x region.width x 4: blue, green, red, and a mask that is 255 on the object and 0 elsewhere.
geometry_msgs/Point position         # The center, in meters in the table frame. If uncalibrated, x and y are fractions of the image size and z is 0.
float64 width                        # The extent across the line of sight, in meters. 0 if uncalibrated.
float64[3] color                     # The typical red, green and blue, each from 0 to 1. All -1 if the image transport discarded the camera's color.
