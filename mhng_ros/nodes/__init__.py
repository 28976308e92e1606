"""The ROS 2 executables. Each file name is an executable's name."""
