"""A script that joins its stdin and stdout to the local socket that its argument names. It starts in milliseconds."""

import os
import socket
import sys
import threading


def _send_stdin(connection: socket.socket) -> None:
    while data := os.read(0, 1 << 16):
        connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)


def main() -> None:
    folder, name = os.path.split(sys.argv[1])
    os.chdir(folder)  # The whole path may be too long for an address.
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(name)
        threading.Thread(target=_send_stdin, args=[connection], daemon=True).start()
        while data := connection.recv(1 << 16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
