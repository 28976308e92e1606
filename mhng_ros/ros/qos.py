"""The QoS profiles of the graph. All are reliable, except SENSOR."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# State: a late subscriber gets the latest message.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# A late or restarted subscriber gets the last 1,000 messages.
LATCHED_HISTORY = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# Small messages of which none may be lost: one for each scene of the longest game.
LATCHED_FULL_HISTORY = QoSProfile(depth=100_000, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# Events. The sender retries those that get no reply.
VOLATILE_QUEUE = QoSProfile(depth=100)

# Requests and replies. The queue is short because they contain checkpoints.
REQUESTS = QoSProfile(depth=4)

# For publishing a stream: it matches both reliable and best-effort subscribers.
STREAM = QoSProfile(depth=1)

# For subscribing to a stream: it matches any publisher, and keeps only the latest frame.
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
