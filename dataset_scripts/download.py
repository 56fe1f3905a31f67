"""Download one large file over a slow or unreliable line.

`datasets` allows a download 300 seconds in all, and starts again from nothing.
"""

import time
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from datasets import DownloadManager, config
from datasets.utils import tqdm
from filelock import FileLock

from .errors import DataError
from .json_files import sha256_of

SILENCE_SECONDS = 60  # The only time limit: a connection may be as slow as it likes, if it is not silent.
FRUITLESS_ATTEMPTS = 3  # in a row, before giving up
PAUSE_SECONDS = 2  # after a fruitless attempt
READ_BYTES = 2**20
FINAL_STATUSES = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)  # Asking again would not help.
ADVICE = "try again, or pass a folder with the extracted archive as data_dir"


def download(url: str, sha256: str, downloads: DownloadManager, checksum: Callable[[Path], str] = sha256_of) -> Path:
    """Return the file at `url` from the cache of downloads, going on from whatever an earlier call received."""
    path = Path(downloads.download_config.cache_dir, Path(url).name)
    partial = path.with_name(f"{path.name}.incomplete")
    path.parent.mkdir(parents=True, exist_ok=True)

    def found_in(file: Path) -> str:
        try:
            return checksum(file)
        except DataError:
            return "none"

    with FileLock(f"{path}.lock"):
        if found_in(path) == sha256:
            return path
        if config.HF_HUB_OFFLINE:
            raise DataError(f"{url}: not downloaded, since HF_HUB_OFFLINE is set; {ADVICE}")
        fetch_with_retries(url, partial)
        if (found := found_in(partial)) != sha256:
            partial.unlink()
            raise DataError(f"{url}: wrong checksum, {found} instead of {sha256}; {ADVICE}")
        return partial.replace(path)


def fetch_with_retries(url: str, partial: Path) -> None:
    partial.touch()
    furthest, fruitless = partial.stat().st_size, 0
    while True:
        try:
            fetch_rest(url, partial)
            return
        except (OSError, HTTPException) as error:
            status = error.code if isinstance(error, HTTPError) else None
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # Nothing is left to send.
                return
            size = partial.stat().st_size
            furthest, fruitless = (size, 0) if size > furthest else (furthest, fruitless + 1)
            if status in FINAL_STATUSES or fruitless == FRUITLESS_ATTEMPTS:
                kept = f", but the {size:,} bytes received are kept" if size else ""
                raise DataError(f"{url}: the download failed ({error}){kept}; {ADVICE}") from error
            time.sleep(PAUSE_SECONDS if fruitless else 0)


def fetch_rest(url: str, partial: Path) -> None:
    start = partial.stat().st_size
    with urlopen(Request(url, headers={"Range": f"bytes={start}-"}), timeout=SILENCE_SECONDS) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:  # This server sends only whole files.
            start = 0
        total = None if response.length is None else start + response.length
        with (
            partial.open("ab" if start else "wb") as file,
            tqdm(desc=f"Downloading {Path(url).name}", initial=start, total=total, unit="B", unit_scale=True) as bar,
        ):
            while received := response.read1(READ_BYTES):
                file.write(received)
                bar.update(len(received))
        if response.length:  # What is still due: a connection that closes early raises nothing by itself.
            raise IncompleteRead(b"", response.length)
