"""Random tests are small and always the same in `make test`. `make stress` gives a seed, and they run at full size."""

import os

_STRESS_SEED = os.environ.get("HOSTLER_STRESS_SEED")

SEED = int(_STRESS_SEED or 0)


def sized(small, full):
    return full if _STRESS_SEED else small
