"""A pytest plugin that starts the slowest test files first, so that parallel workers finish together."""

import pytest

# From slowest to fastest. `source` holds the notebooks that nbval runs.
TIERS = ["tests/e2e", "tests/integration", "tests/content", "tests/released", "source", "tests/unit"]


def get_sort_key(item):
    """Return the index of the item's tier, then its file's negated size, as an estimate of its duration."""
    tier_index = next((index for index, tier in enumerate(TIERS) if item.nodeid.startswith(tier)), 0)
    return tier_index, -item.path.stat().st_size, item.path


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):  # only in a pytest-xdist worker
        items.sort(key=get_sort_key)
