"""Two network namespaces that stand for two machines on a LAN."""

import os
import shutil
import subprocess

import pytest

INTERFACE = "veth0"
ADDRESSES = ("192.0.2.1", "192.0.2.2")


class NetworkHosts:
    """Hosts 0 and 1, connected only to each other. `stack` deletes them and their processes."""

    def __init__(self, stack):
        if os.geteuid() or not shutil.which("ip"):
            pytest.skip("needs root and iproute2")
        self._stack = stack
        self.names = [f"mhng{os.getpid()}{suffix}" for suffix in "ab"]
        for name in self.names:
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
        peer = f"peer name {INTERFACE} netns {self.names[1]}"
        self.run_command(0, f"ip link add {INTERFACE} type veth {peer}")
        for host, address in enumerate(ADDRESSES):
            self.run_command(host, f"ip address add {address}/24 dev {INTERFACE}")
            self.run_command(host, "ip link set lo up")
            self.run_command(host, f"ip link set {INTERFACE} up")
            self.run_command(host, f"ip route add 224.0.0.0/4 dev {INTERFACE}")

    def run_command(self, host, command):
        """Run the space-separated `command` on `host`, and return its output."""
        return subprocess.check_output([*self._get_prefix(host), *command.split()], text=True)

    def start_process(self, host, command, environment=None, **popen_options):
        """Start `command` on `host`, with the additional variables in `environment`."""
        process = subprocess.Popen(
            [*self._get_prefix(host), *map(str, command)],
            env=os.environ | (environment or {}),
            text=True,
            **popen_options,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    def get_bound_addresses(self, host, pid):
        """Return the local addresses of all TCP and UDP sockets of the process `pid`."""
        lines = self.run_command(host, "ss --no-header -tuanp").splitlines()
        return {line.split()[4].rpartition(":")[0] for line in lines if f"pid={pid}," in line}

    def _get_prefix(self, host):
        return ["ip", "netns", "exec", self.names[host]]
