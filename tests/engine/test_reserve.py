"""A replay gives what a fresh run would."""

from livetype.engine.store import Store
from livetype.engine.traces import Memo, Recorder


def test_a_trace_that_had_steps_to_spare_is_not_replayed_where_there_are_none():
    memo = Memo()

    def spares_after(steps):
        recorder = Recorder(Store(lambda key: None), memo, epoch=None, max_steps=100, max_depth=10)
        recorder.steps, recorder.depth = steps, 1

        def outer():
            return recorder.run("inner", None, lambda: recorder.can_spare(50)).result

        return recorder.run("outer", None, outer).result

    assert [spares_after(each) for each in (60, 0, 60, 10)] == [False, True, False, True]
