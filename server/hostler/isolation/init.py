"""The first process of a sandbox. It runs the command, and gives hostler sockets of the sandbox's network.

Usage: python -I -S init.py CONTROL_FD
The command and its environment come over the control socket, so neither shows in argv nor acts on bubblewrap itself.
hostler accepts and connects on the sockets that it is given, so no traffic passes through this process.
"""

import marshal
import os
import select
import signal
import socket
import sys

assert sys.platform == "linux"


def _send_socket(control: socket.socket, listening_port: int | None = None) -> None:
    with socket.create_server(("127.0.0.1", listening_port)) if listening_port else socket.socket() as made:
        socket.send_fds(control, [b"."], [made.fileno()])


def main(control: socket.socket) -> int:
    # An inherited descriptor of a folder outside the sandbox would let the command escape.
    os.closerange(3, control.fileno())
    os.closerange(control.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
    with control.makefile("rb") as reader:
        argv, env, gateway_port = marshal.load(reader)
    # Sent even with no gateway. hostler waits for it before any request, which the buffered reader above could consume.
    _send_socket(control, gateway_port)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    os.environ["PATH"] = env["PATH"]
    try:
        command = os.posix_spawnp(argv[0], argv, env, setpgroup=0, setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        print(f"Cannot run {argv[0]} in the sandbox: {error.strerror}", file=sys.stderr)
        return 127
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)

    sources, terminated = [signals, control.fileno()], False
    while True:
        ending = False
        if signals in select.select(sources, [], [])[0]:
            ending = signal.SIGTERM in os.read(signals, 256)
        elif control.recv(1):
            _send_socket(control)
        else:
            ending, sources = True, [signals]
        if ending and not terminated:
            terminated = True
            os.kill(command, signal.SIGTERM)
        # When this process exits, the kernel kills all that is left in the sandbox.
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code


if __name__ == "__main__":
    # A copy is not inherited by the command, and has a low number: select() takes none above 1023.
    sys.exit(main(socket.socket(fileno=os.dup(int(sys.argv[1])))))
