from types import SimpleNamespace

from svrbench.runner.schedule import Backlog


def test_lanes_keep_their_matrix_and_help_out_at_the_end():
    backlog = Backlog([SimpleNamespace(gram_key=key) for key in "abaaab"])
    taken = [backlog.take(lane).gram_key for lane in (1, 2, 2, 1, 2, 1)]
    assert taken == list("abbaaa")
    assert backlog.take(1) is backlog.take(3) is None
