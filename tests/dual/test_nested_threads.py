import weakref
from functools import partial
from threading import Barrier

import numpy as np

from svrbench.compiling.compiled import in_parallel, thread_count


def test_nested_work_is_freed_while_the_outer_work_goes_on():
    all_busy, is_freed = Barrier(thread_count()), []

    def outer(_):
        all_busy.wait(60)
        array = np.zeros(4)
        reference = weakref.ref(array)
        in_parallel(partial(np.take, array), range(4))
        del array
        is_freed.append(reference() is None)
        all_busy.wait(60)

    in_parallel(outer, range(thread_count()))
    assert is_freed == [True] * thread_count()
