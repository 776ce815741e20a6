"""A home, its workspace and what a server said of them, packed so that they can be unpacked anywhere."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

FORMATS = Path(__file__).with_name("formats")
PACKED_ROOT = "/packed"
DATABASE = "home/.hostler/hostler.db"


def pack(root, archive):
    relocate(root, str(root), PACKED_ROOT)
    for file in root.rglob("*"):
        assert not file.is_file() or root.name.encode() not in file.read_bytes(), f"{file} names this machine"
    shutil.make_archive(str(archive.with_suffix("")), "zip", root)


def unpack(archive, root):
    shutil.unpack_archive(archive, root)
    relocate(root, PACKED_ROOT, root.as_posix())  # A backslash would break the JSON around it.


def relocate(root, old, new):
    """It knows no table by name, so it works on every format."""
    with closing(sqlite3.connect(root / DATABASE, isolation_level=None)) as database:
        columns = database.execute(
            """SELECT tables.name, columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
            WHERE tables.type = 'table' AND columns.type = 'TEXT'"""
        ).fetchall()
        for table, column in columns:
            database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
        database.execute("VACUUM")
    for file in (*root.glob("*.json"), *root.rglob("*.md")):
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
