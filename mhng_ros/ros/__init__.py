"""Adapters for rclpy: the base node, QoS profiles, parameters, conversions and transport."""
