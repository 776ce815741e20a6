"""Snapshots of a workspace, who made each change in it, and undoing a turn's changes.

Nearly everything here blocks, and runs in a worker thread while `ShadowRepo.locked` is held.
"""
