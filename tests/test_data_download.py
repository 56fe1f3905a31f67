"""The download of a corpus, from a loopback server that is as slow or unreliable as a test asks."""

import hashlib
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import datasets
import pytest
from corpus_fixtures import write_cookdial, write_flodial, write_wow

from dataset_scripts import DataError, download, load_conversations, wow
from dataset_scripts.cookdial import CookDial
from dataset_scripts.flodial import FloDialSmall


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        site.starts.append(start)
        if len(site.starts) > site.answers:
            return self.send_error(site.error)
        if start >= len(site.content):
            return self.send_error(416)
        rest = site.content[start:] if site.resumes else site.content
        self.send_response(206 if site.resumes else 200)
        self.send_header("Content-Length", len(rest))
        self.end_headers()
        for offset in range(0, min(len(rest), site.bytes_a_connection), 100):
            self.wfile.write(rest[offset : offset + 100])
            time.sleep(site.seconds_a_piece)
        if site.stalls:
            self.rfile.read()  # until the client hangs up

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    answers = bytes_a_connection = 10**9
    error, resumes, stalls, seconds_a_piece = 503, True, False, 0


@pytest.fixture
def site(tmp_path, monkeypatch):
    archive = Path(shutil.make_archive(tmp_path / "wow", "gztar", write_wow(tmp_path / "wow")))
    with Site(("127.0.0.1", 0), Handler) as site:
        site.content, site.starts = archive.read_bytes(), []
        threading.Thread(target=site.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        monkeypatch.setattr(wow, "ARCHIVE_URL", f"http://127.0.0.1:{site.server_port}/{archive.name}")
        monkeypatch.setattr(wow, "ARCHIVE_SHA256", hashlib.sha256(site.content).hexdigest())
        monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield site
        site.shutdown()


@pytest.fixture
def topics(site, tmp_path):
    return lambda **options: list(load_conversations("wow", cache_dir=tmp_path, **options)["test_unseen"]["topic"])


def test_the_archive_is_downloaded_once_with_progress(site, topics, capsys, monkeypatch):
    monkeypatch.setattr(download, "tqdm", datasets.utils.tqdm.__base__)  # whether or not a test has hidden the bars
    assert topics() == topics(drop_last_wizard_turn=True) == ["Bell", "Raft"]
    assert site.starts == [0]
    assert "Downloading wow.tar.gz: 100%" in capsys.readouterr().err


def test_a_slow_line_may_take_longer_than_any_time_limit(site, topics, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.5)
    site.seconds_a_piece = 1 / (len(site.content) // 100)
    assert topics() == ["Bell", "Raft"]


@pytest.mark.parametrize("stalls", [False, True], ids=["closed", "silent"])
def test_broken_connections_are_resumed_for_as_long_as_they_bring_something(site, topics, monkeypatch, stalls):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.1)
    site.bytes_a_connection, site.stalls = 200, stalls
    assert topics() == ["Bell", "Raft"]
    assert sorted(set(site.starts)) == list(range(0, len(site.content), 200))
    assert len(site.starts) > download.FRUITLESS_ATTEMPTS


@pytest.mark.parametrize("resumes", [True, False], ids=["from where it stopped", "whole, if the server insists"])
def test_the_next_run_completes_a_failed_download(site, topics, resumes):
    site.bytes_a_connection, site.answers = 300, 1
    with pytest.raises(DataError, match=r"wow\.tar\.gz: the download failed.*300 bytes received are kept.*data_dir"):
        topics()
    site.bytes_a_connection, site.answers, site.starts, site.resumes = Site.bytes_a_connection, 1, [], resumes
    assert topics() == ["Bell", "Raft"]
    assert site.starts == [300]


def test_a_download_stopped_after_its_last_byte_is_used(site, topics, tmp_path):
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/wow.tar.gz.incomplete").write_bytes(site.content)
    assert topics() == ["Bell", "Raft"]
    assert site.starts == [len(site.content)]


def test_a_server_that_never_gets_further_is_given_up(site, topics):
    site.bytes_a_connection, site.resumes = 300, False
    with pytest.raises(DataError, match="the download failed"):
        topics()


def test_a_wrong_checksum_is_refused_and_the_next_attempt_downloads_again(site, topics):
    content, site.content = site.content, site.content[:-1]
    with pytest.raises(DataError, match=rf"wow\.tar\.gz: wrong checksum.* instead of {wow.ARCHIVE_SHA256}"):
        topics()
    site.content = content
    assert topics() == ["Bell", "Raft"]


def test_a_missing_archive_is_asked_for_once_and_offline_not_at_all(site, topics, monkeypatch):
    site.answers, site.error = 0, 404
    with pytest.raises(DataError, match=r"the download failed.*404.*data_dir"):
        topics()
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    with pytest.raises(DataError, match=r"HF_HUB_OFFLINE.*data_dir"):
        topics()
    assert site.starts == [0]


@pytest.mark.parametrize(
    ("name", "builder", "write"),
    [("cookdial", CookDial, write_cookdial), ("flodial-small", FloDialSmall, write_flodial)],
)
def test_a_repository_is_verified_by_its_data_files_alone(site, tmp_path, monkeypatch, name, builder, write):
    def serve():
        site.content = Path(shutil.make_archive(tmp_path / name, "zip", folder.parent)).read_bytes()

    folder = write(tmp_path / "archive/repository")
    monkeypatch.setattr(builder, "URL", f"http://127.0.0.1:{site.server_port}/commit.zip")
    monkeypatch.setattr(builder, "SHA256", builder(folder, tmp_path).checksum(folder))
    local = load_conversations(name, data_dir=folder, cache_dir=tmp_path / "local")
    (folder / "README.md").write_text("GitHub's archive holds more than the data.")
    serve()
    assert load_conversations(name, cache_dir=tmp_path / "first")["train"][:] == local["train"][:]

    with next(folder.rglob("*.json")).open("a") as file:
        file.write(" ")
    serve()
    with pytest.raises(DataError, match=r"commit\.zip: wrong checksum.*data_dir"):
        load_conversations(name, cache_dir=tmp_path / "second")
