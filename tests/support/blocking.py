"""Lets a plain test call an object's async methods."""

import inspect

import trio


class Blocking:
    def __init__(self, wrapped):
        self._wrapped = wrapped

    def __getattr__(self, name):
        attribute = getattr(self._wrapped, name)
        if not inspect.iscoroutinefunction(attribute):
            return attribute
        return lambda *args, **keywords: trio.run(lambda: attribute(*args, **keywords))
