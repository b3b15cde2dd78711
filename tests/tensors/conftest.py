"""One worker for each framework's test module."""

import pytest

from support.rehearsing import Rehearsal


@pytest.fixture(scope="module")
def ask(request):
    """Asks about some source, which follows the module's `PRELUDE`."""
    with Rehearsal() as rehearsal:

        def ask(source):
            return rehearsal.ask(request.module.PRELUDE + source)

        ask.members = lambda source: rehearsal.members(request.module.PRELUDE + source)
        yield ask
