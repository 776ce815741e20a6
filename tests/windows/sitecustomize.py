"""`make test-windows` copies this into Wine's Python. Real Windows does not need it."""

import sys
from importlib.machinery import PathFinder

_IO_MODULE = "trio._core._io_windows"


class PatchTrio:
    """Wine lacks SIO_BSP_HANDLE_SELECT, for which trio asks as it starts. The base handle is the same one."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != _IO_MODULE:
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def exec_module(module):
            load(module)
            underlying_socket = module._get_underlying_socket
            module._get_underlying_socket = lambda sock, which=None: underlying_socket(sock)

        spec.loader.exec_module = exec_module
        return spec


sys.meta_path.insert(0, PatchTrio)
