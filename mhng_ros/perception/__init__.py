"""Object detection and feature extraction from images and joint states, without ROS."""
