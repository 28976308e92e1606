"""Builds the node graph from the options and supervises its processes, without rclpy."""
