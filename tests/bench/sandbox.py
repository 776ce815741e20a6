"""What isolation costs. Needs bubblewrap."""

import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import psutil
import trio
from hostler.isolation import open_gateway, why_unavailable
from hostler.sdk import Api
from hostler.testing import Text

from tests.bench.drivers import Hostler
from tests.bench.measure import Goal, interleave, row, timed
from tests.isolation import rigs


def isolated(bench):
    if reason := trio.run(why_unavailable):
        raise SystemExit(reason)
    places = [bench.place().rigged(rigs.Codex) for _ in range(2)]
    for place in places:
        place.rig.model.default = [Text(*["word "] * 20)]
    ours, peer = Hostler(places[0]).spawn(), Hostler(places[1]).spawn(isolation={"type": "none"})
    pairs = interleave(timed(ours.turn), timed(peer.turn), 60, warm_up=5, pause=0.1)
    yield row("A warm turn on Codex, isolated", "not isolated", Goal(1.15, or_more=10), pairs)


class Upstream(BaseHTTPRequestHandler):
    """Answers /N with the time, and after a pause N megabytes."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        time.sleep(0.01)
        self.wfile.write(b"%f\n" % time.perf_counter())
        time.sleep(0.02)
        for _ in range(int(self.path[1:]) * 10):
            self.wfile.write(bytes(100_000))

    def log_message(self, *arguments):
        pass


def gateway(bench):
    upstream = bench.stack.enter_context(HTTPServer(("127.0.0.1", 0), Upstream))
    threading.Thread(target=upstream.serve_forever, daemon=True).start()
    bench.stack.callback(upstream.shutdown)
    direct = Api(f"http://127.0.0.1:{upstream.server_port}", "dummy")

    def get(api, megabytes):
        connection = HTTPConnection(urlsplit(api.base_url).netloc)
        connection.request("GET", f"/{megabytes}", headers={"authorization": f"Bearer {api.key}"})
        return connection.getresponse()

    def delay(api):
        with get(api, 0) as response:
            sent = float(response.readline())
            return (time.perf_counter() - sent) * 1000

    def peak(api, megabytes):
        process, resident = psutil.Process(), []
        with get(api, megabytes) as response:
            while response.read(100_000):
                resident.append(process.memory_info().rss / 2**20)
        return max(resident)

    def measure(api):
        delays = interleave(lambda: delay(api), lambda: delay(direct), 40)
        peaks = interleave(lambda: peak(api, 100), lambda: peak(api, 1), 3, warm_up=0)
        return [
            row("A chunk's way through the gateway", "with no gateway", Goal(or_more=1), delays),
            row("The gateway's process during a 100 MB reply", "during 1 MB", Goal(1.05), peaks, "MiB"),
        ]

    async def run():
        async with open_gateway(direct, network=True) as access:
            return await trio.to_thread.run_sync(measure, access.api)

    yield from trio.run(run)


BENCHMARKS = [isolated, gateway]
