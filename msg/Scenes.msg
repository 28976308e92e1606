# The progress of scene collection. The source publishes it after each scene.

uint32 count      # Every robot has answered for all scene indices below this.
uint32[] skipped  # The indices below `count` that failed for some robot, and must not be used.
bool complete     # True if no more scenes will follow.
