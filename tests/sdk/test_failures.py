import pytest
from hostler.sdk import announced_wait, is_used_up, kind_of_failure


@pytest.mark.parametrize(
    ("status", "message", "kind", "used_up"),
    [
        (402, "No.", "rate_limit", True),
        (400, "Your credit balance is too low to access the API.", "rate_limit", True),
        (400, "You have reached your specified API usage limits.", "rate_limit", True),
        (403, "Your project has exceeded its spending cap.", "rate_limit", True),
        (429, "You exceeded your current quota, please check your plan.", "rate_limit", True),
        (429, "You exceeded your current quota. Please retry in 2.1s.", "rate_limit", False),
        (429, "Your current quota of requests per minute is reached.", "rate_limit", False),
        (None, "The usage limit has been reached. Try again in 3 hours.", "rate_limit", True),
        (429, "Slow down.", "rate_limit", False),
        (401, "The key has no quota project.", "auth", False),
        (400, "API key not valid.", "auth", False),
        (400, "prompt is too long: 250000 tokens", "context_window", False),
        (503, "The authentication service is down.", "overloaded", False),
        (400, "Unknown parameter.", "other", False),
    ],
)
def test_kinds(status, message, kind, used_up):
    assert (kind_of_failure(status, message), is_used_up(status, message)) == (kind, used_up)


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please retry in 2.1s.", 2.1),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("Try again in 250ms", 0.25),
        ("Retry after 2 minutes 5 seconds or upgrade", 125),
        ("Retry after 3 messages", None),
        ("Try again later.", None),
    ],
)
def test_announced_wait(message, seconds):
    assert announced_wait(message) == seconds
