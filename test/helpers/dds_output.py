"""Reads the stdout of a process that uses Fast DDS."""

# Shared-memory ports from 7000 up are common to all domains. If another process has one locked,
# Fast DDS prints this tag to stdout and takes the next port.
PORT_CONFLICT_TAG = "Failed init_port"


def iter_output_lines(lines):
    """Yield the `lines` that are not about a shared-memory port conflict."""
    return (line for line in lines if PORT_CONFLICT_TAG not in line)


def filter_output(text):
    """Return `text` without the lines about a shared-memory port conflict."""
    return "".join(iter_output_lines(text.splitlines(keepends=True)))
