"""Marks for the tests that Windows cannot run, each with the reason."""

import os

import pytest


def _skip_on_windows(reason):
    return pytest.mark.skipif(os.name != "posix", reason=reason)


needs_bash = _skip_on_windows("runs a command in bash")
needs_chmod = _skip_on_windows("sets POSIX permissions")
moves_open_files = _skip_on_windows("Windows does not let an open file be moved or deleted")
makes_links = _skip_on_windows("on Windows, making a link needs a special right")
