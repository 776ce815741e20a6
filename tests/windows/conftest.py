import sys

if sys.platform != "win32":
    collect_ignore = ["test_commands.py", "test_contract.py", "test_programs.py", "test_sessions.py"]
