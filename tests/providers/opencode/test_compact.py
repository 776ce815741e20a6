"""Compaction on the real CLI, when it goes wrong, and what the database holds afterwards."""

from hostler.testing import Hold, HttpError, Text
from hostler_providers.opencode import OpenCode

from tests.providers.opencode.stage import SharedStage
from tests.providers.transcripts import Reader
from tests.support.rigs.opencode import OpenCodeRig


def codes(turn):
    return [notice["code"] for notice in turn.of("notice")]


class TestCompaction(SharedStage):
    rig_class = OpenCodeRig

    def test_one_that_fails_or_is_interrupted_leaves_the_conversation_as_it_was(self, rig, spawn):
        # With no model in any config, the summary's is that of the last prompt.
        rig.config_file.write_text(rig.config_file.read_text().replace('"model": "scripted/main", ', ""))
        session = spawn()
        session.run("The word is quince.")
        assert "model" not in session.of("provider_started")[0]

        def goes_on():
            rig.model.route_side = lambda request: None
            answer = rig.will_answer("Go on.")
            turn = session.run("Go on.")
            assert (turn.text, codes(turn)) == (answer, [])
            assert "quince" in rig.received()[-1]

        rig.model.route_side = lambda request: [HttpError(401, "Bad key")]
        turn = session.run("/compact", status="failed")
        assert (turn.end["error"]["kind"], codes(turn)) == ("auth", [])
        goes_on()

        rig.model.route_side = lambda request: [Text(" ")]
        session.run("/compact", status="failed")
        goes_on()

        hold = Hold()
        rig.model.route_side = lambda request: [Text("Half ", hold, "a summary.")]
        turn = session.start("/compact")
        hold.wait_until_reached()
        session.call("turn/interrupt")
        assert codes(turn.finish(status="interrupted")) == []
        goes_on()

        turn = session.run("/compact Keep the names.")
        assert (codes(turn), turn.text) == (["setting_ignored", "context_compacted"], "")
        assert turn.end["usage"]["output_tokens"]

    def test_one_that_a_crash_cuts_short_does_not_take_the_next_prompt(self, rig, server, spawn):
        session, hold = spawn(), Hold()
        session.run("The word is quince.")
        rig.model.route_side = lambda request: [Text("Half ", hold, "a summary.")]
        session.start("/compact")
        hold.wait_until_reached()
        server.kill()
        server.start()
        rig.model.route_side = lambda request: None
        session.resume()
        answer = rig.will_answer("Go on.")
        turn = session.run("Go on.")
        assert (turn.text, codes(turn)) == (answer, [])
        assert "quince" in rig.received()[-1]

    def test_a_prompt_that_overflowed_is_read_once_and_a_fork_keeps_its_times(self, rig, server, spawn, workspace):
        session = spawn()
        session.run("One.")
        rig.script([HttpError(400, "maximum context length is 8 tokens", fields={"code": "context_length_exceeded"})])
        session.run("Two.")
        fork = session.fork()
        assert codes(fork.run("/compact")) == ["context_compacted"]
        fork.run("Three.")

        reader = Reader(OpenCode(), server.env, workspace)
        fork, source = (transcript.id for transcript in reader.page().transcripts)
        assert reader.outline(source) == ["> One.", "ok", "> Two.", "context_compacted", "ok"]
        assert reader.outline(fork).count("context_compacted") == 2
        assert reader.outline(fork, after=reader.prompt_times(source)[-1]) == ["> Three.", "ok"]
