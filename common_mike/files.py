"""Writing a file whole or not at all, and deciding who can read it."""

import os
import shutil
import stat
import subprocess
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

PRIVATE = 0o600
ON_WINDOWS = os.name == "nt"  # There a file has an access list, of which its mode says nothing.


def make_private(path: Path) -> None:
    """Let only its owner read the file, which is created if it does not exist."""
    path.touch(PRIVATE)
    path.chmod(PRIVATE)
    if ON_WINDOWS:  # Drop all that the folder passes down, and grant everything to S-1-3-4, which means the owner.
        icacls = Path(os.environ["SYSTEMROOT"], "System32", "icacls.exe")
        command = [str(icacls), os.path.abspath(path), "/inheritance:r", "/grant:r", "*S-1-3-4:F"]
        if subprocess.run(command, capture_output=True).returncode:
            raise PermissionError(f"{path}: cannot be kept from other users. Choose a place on an NTFS drive.")


def is_public(file: Path, copy: Path) -> bool:
    """Tell whether the modes let everyone read `file` who can reach the place of `copy`."""
    file, shared = file.resolve(), copy.resolve().parents
    needs = {file: stat.S_IRGRP | stat.S_IROTH}
    needs |= {folder: stat.S_IXGRP | stat.S_IXOTH for folder in file.parents if folder not in shared}
    return os.path.exists(file) and all(path.stat().st_mode & bits == bits for path, bits in needs.items())


def write_atomically(path: str | Path, content: str | bytes, private: bool = False) -> None:
    """Write bytes, or text as UTF-8, creating parent folders. An interruption leaves the file as it was.

    A file that exists keeps its group and mode, unless it is to be `private`: then only its owner can read it.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex}")  # A rename is atomic only within one file system.
    try:
        if private:
            make_private(draft)
        elif path.is_file():
            draft.touch(PRIVATE)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if not private and path.is_file():
            with suppress(OSError):  # We may not be in that group. The draft then stays private.
                if (group := path.stat().st_gid) != draft.stat().st_gid:
                    os.chown(draft, -1, group)
                shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
