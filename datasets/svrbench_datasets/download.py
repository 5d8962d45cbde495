"""Fetch a public file on first use, and keep it in a cache."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from svrbench import InputError


def cached_file(url: str, member: str | None, files: Mapping[str, str]) -> Path:
    """The path of a checked copy of the data.

    Parameters
    ----------
    url, member
        Where the publisher has it, and its name in the zip archive, if it is in one.
    files
        The name in the cache and the SHA-256 of the publisher's file, then of any other copy that
        is known to hold the same table.
    """
    import pooch

    folder = Path(os.environ.get("SVRBENCH_DATA") or pooch.os_cache("svrbench")).expanduser()
    for name, checksum in files.items():
        if (path := folder / name).exists():
            if pooch.file_hash(path) != checksum:
                raise InputError(
                    f"{path} is not the published file: its checksum differs. Move it away to "
                    "download a new copy, or give its path to --data to use it as it is."
                )
            return path

    name, checksum = next(iter(files.items()))
    # So that the cache never has half a file. On Windows, a file from a folder that `mkdtemp` made
    # could not be read by the others who share the cache.
    scratch = folder / f".download-{uuid4().hex[:8]}"
    try:
        scratch.mkdir(parents=True)
        draft = scratch / "download"
        pooch.HTTPDownloader(timeout=30)(url, str(draft), None)
        if member:
            with ZipFile(draft) as archive:
                draft = Path(archive.extract(member, scratch))
        if pooch.file_hash(draft) != checksum:
            raise OSError("what came has another checksum")
        return draft.replace(folder / name)
    except (OSError, BadZipFile, KeyError) as error:
        what = f"{member} from the archive {url}" if member else url
        reason = str(error) if len(str(error)) < 100 else type(error).__name__
        raise InputError(
            f"Cannot download the data ({reason}). Get {what} yourself, and save it as "
            f"{folder / name}. SVRBENCH_DATA names another folder."
        ) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
