"""The exit statuses of the commands and the nodes."""

SUCCESS = 0
FAILURE = 1
BAD_INPUT = 2
INTERRUPTED = 130  # 128 + SIGINT, as shells report it.
