from hostler import protocol as p
from hostler.workspace.entries import Change, Step
from hostler.workspace.ownership import Activity, Claim, Claims


def test_a_quick_answer_leaves_the_command_before_it_to_the_turn(tmp_path):
    activity = Activity(tmp_path, 100, reports_tools=True)
    activity.add(100.001, p.ToolStarted(item_id="t", kind="command", title="touch made"))
    activity.add(100.010, p.ToolCompleted(item_id="t", status="completed"))
    activity.add(100.010, p.ApprovalRequested(approval_id="a", kind="command", title="Run?", decisions=["allow"]))
    activity.hold_answer(100.015, 100.030)
    activity.add(100.030, p.ApprovalResolved(approval_id="a", decision="allow"))

    def claim_at(time):
        return Claims(activity).on(f"{tmp_path}/made", Step(Change("made", None, None), time, time))

    assert (claim_at(100.005), claim_at(100.025)) == (Claim.COMMAND, Claim.NONE)
