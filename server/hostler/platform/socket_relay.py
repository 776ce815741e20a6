"""A script that joins its stdin and stdout to the local socket that its argument names. It starts in milliseconds."""

import os
import socket
import sys
import threading


def _send_stdin(connection: socket.socket) -> None:
    while data := os.read(0, 1 << 16):
        connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)


def _connect(path: str) -> socket.socket:
    if sys.platform == "win32":
        with open(path, "rb") as file:  # noqa: PTH123 (pathlib would double the start-up)
            port, secret = file.read().split()
        connection = socket.create_connection(("127.0.0.1", int(port)))
        connection.sendall(secret)
    else:
        folder, name = os.path.split(path)
        os.chdir(folder)  # The whole path may be too long for an address.
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(name)
    return connection


def main() -> None:
    with _connect(sys.argv[1]) as connection:
        threading.Thread(target=_send_stdin, args=[connection], daemon=True).start()
        while data := connection.recv(1 << 16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
