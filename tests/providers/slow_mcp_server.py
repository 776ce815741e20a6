"""The `lookup` server, which first waits for a file. Usage: slow_mcp_server.py METHOD FILE"""

import json
import sys
import time
from pathlib import Path

from hostler.testing.mcp_server import answer

for line in sys.stdin:
    request = json.loads(line)
    while request.get("method") == sys.argv[1] and not Path(sys.argv[2]).exists():
        time.sleep(0.05)
    if "id" in request and "method" in request:
        print(json.dumps(answer(request, "slowly")), flush=True)
