"""An in-memory stand-in for the Hugging Face Hub, for testing pushes and pulls with the real client.

    with loopback_hub() as hub:
        subprocess.run(command, env=os.environ | hub.environment(tmp_path), check=True)
        assert "config.json" in hub.files("user/mike")

Within the tests' own process, use the `hub` fixture. Every repository is public.
"""

import base64
import hashlib
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

USER = "user"
TOKEN = "hf_loopback"
LFS_SUFFIXES = (".safetensors", ".bin", ".parquet")


@dataclass
class Repository:
    """Every commit's files by commit hash, oldest first."""

    commits: dict[str, dict[str, bytes]] = field(default_factory=dict)
    branches: dict[str, str] = field(default_factory=dict)  # the latest commit of each

    def commit(self, files: dict[str, bytes], branch: str = "main") -> None:
        # The client caches by hash, so different contents must never share one.
        contents = [(path, _digest(content)) for path, content in files.items()]
        self.branches[branch] = _digest(repr((len(self.commits), contents)).encode())
        self.commits[self.branches[branch]] = files


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.refuse_uploads = False
        """While set, repositories can be created, but uploads and commits get a 403."""
        self.repositories: dict[tuple[str, str], Repository] = {}
        self.requests: list[str] = []
        self.lfs_objects: dict[str, bytes] = {}
        self.lock = threading.Lock()

    def environment(self, home_dir: str | Path) -> dict[str, str]:
        """The variables to lay over `os.environ` so that a subprocess uses this Hub and a cache of its own."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": TOKEN,
            "HF_HOME": str(home_dir),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            # Otherwise `load_dataset` reports to a counter outside the Hub.
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_OFFLINE": "0",
            "HF_DATASETS_OFFLINE": "0",
            "TRANSFORMERS_OFFLINE": "0",
            # `datasets` also asks a subdomain of the endpoint. As the proxy, this server refuses such requests itself.
            "http_proxy": self.url,
            "https_proxy": self.url,
            "no_proxy": "127.0.0.1,localhost",
        }

    def add(self, repo_id: str, folder: str | Path) -> None:
        """Publish a folder as a model."""
        paths = filter(Path.is_file, Path(folder).rglob("*"))
        repository = self.repositories.setdefault(("model", repo_id), Repository())
        repository.commit({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})

    def files(self, repo_id: str, repo_type: str = "model", revision: str = "main") -> dict[str, bytes]:
        """The contents of a branch's latest commit, by path."""
        with self.lock:
            repository = self.repositories[repo_type, repo_id]
            return dict(repository.commits[repository.branches[revision]])


@contextmanager
def loopback_hub() -> Iterator[LoopbackHub]:
    with LoopbackHub() as hub:
        thread = threading.Thread(target=hub.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        try:
            yield hub
        finally:
            hub.shutdown()
            thread.join()


class _Refusal(Exception):
    """An error response. The client chooses its exception by `code`."""

    def __init__(self, status: int, message: str, code: str = "") -> None:
        super().__init__(message)
        self.status, self.code = status, code


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackHub

    def whoami(self) -> object:
        self._require_token()
        return {"type": "user", "name": USER, "orgs": [], "auth": {"accessToken": {"role": "write"}}}

    def validate_card(self) -> object:
        _check_card(json.loads(self.body)["content"])
        return {}

    def create_repository(self) -> object:
        self._require_token()
        request = json.loads(self.body)
        kind, repo_id = request.get("type") or "model", f"{request.get('organization') or USER}/{request['name']}"
        if not repo_id.startswith(f"{USER}/"):
            raise _Refusal(403, "You don't have the rights to create a repository under this namespace.")
        if (kind, repo_id) not in self.server.repositories:
            self.server.repositories[kind, repo_id] = Repository()
            self.server.repositories[kind, repo_id].commit({})
        return {"url": self._url(kind, repo_id)}

    def choose_upload_modes(self, kind: str, repo_id: str, revision: str) -> object:
        self._require_uploads()
        self._checkout(kind, repo_id, revision)
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(LFS_SUFFIXES) else "regular" for path in paths}
        return {"files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]}

    def offer_lfs_addresses(self) -> object:
        self._require_uploads()
        objects = json.loads(self.body)["objects"]
        for item in objects:
            item["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{item['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def store_lfs_object(self, oid: str) -> object:
        self.server.lfs_objects[oid] = self.body
        return {}

    def commit(self, kind: str, repo_id: str, revision: str) -> object:
        self._require_uploads()
        files = dict(self._checkout(kind, repo_id, revision))
        for operation in map(json.loads, self.body.splitlines()):
            value = operation["value"]
            match operation["key"]:
                case "file":
                    files[value["path"]] = base64.b64decode(value["content"])
                case "lfsFile":
                    files[value["path"]] = self.server.lfs_objects[value["oid"]]
                case "deletedFile" | "deletedFolder":
                    files = {path: files[path] for path in files if not _is_within(path, value["path"])}
        _check_card(files.get("README.md", b"").decode())
        repository = self.server.repositories[kind, repo_id]
        repository.commit(files, revision)
        head = repository.branches[revision]
        return {"commitOid": head, "commitUrl": f"{self._url(kind, repo_id)}/commit/{head}"}

    def create_branch(self, kind: str, repo_id: str, revision: str) -> object:
        self._require_uploads()
        branches = self.server.repositories[kind, repo_id].branches
        branches.setdefault(revision, branches["main"])
        return {}

    def describe(self, kind: str, repo_id: str, revision: str = "main") -> object:
        siblings = [{"rfilename": path} for path in self._checkout(kind, repo_id, revision)]
        return {"id": repo_id, "sha": self.commit_hash, "private": False, "siblings": siblings}

    def list_tree(self, kind: str, repo_id: str, revision: str, folder: str = "") -> object:
        entries = _entries(self._checkout(kind, repo_id, revision))
        if folder and entries.get(folder, {}).get("type") != "directory":
            raise _Refusal(404, f"{folder} does not exist.", "EntryNotFound")
        if parse_qs(urlsplit(self.path).query.lower()).get("recursive") == ["true"]:
            return [entry for path, entry in entries.items() if path != folder and _is_within(path, folder)]
        return [entry for path, entry in entries.items() if PurePosixPath(path).parent == PurePosixPath(folder)]

    def describe_paths(self, kind: str, repo_id: str, revision: str) -> object:
        entries = _entries(self._checkout(kind, repo_id, revision))
        return [entries[path] for path in parse_qs(self.body.decode())["paths"] if path in entries]

    def download(self, repo_id: str, revision: str, path: str, kind: str = "model") -> object:
        files = self._checkout(kind, repo_id, revision)
        if path not in files:
            raise _Refusal(404, f"{path} does not exist.", "EntryNotFound")
        return files[path]

    _API = r"/api/(?P<kind>model|dataset)s/(?P<repo_id>[^/]+(?:/[^/]+)?)"
    _REVISION = r"(?P<revision>[^/]+)"
    _ROUTES = {
        "GET /api/whoami-v2": whoami,
        "POST /api/validate-yaml": validate_card,
        "POST /api/repos/create": create_repository,
        f"POST {_API}/preupload/{_REVISION}": choose_upload_modes,
        r"POST /.+\.git/info/lfs/objects/batch": offer_lfs_addresses,
        r"PUT /lfs/(?P<oid>\w+)": store_lfs_object,
        f"POST {_API}/commit/{_REVISION}": commit,
        f"POST {_API}/branch/{_REVISION}": create_branch,
        f"GET {_API}(?:/revision/{_REVISION})?": describe,
        f"GET {_API}/tree/{_REVISION}(?:/(?P<folder>.*))?": list_tree,
        f"POST {_API}/paths-info/{_REVISION}": describe_paths,
        f"GET /(?:(?P<kind>dataset)s/)?(?P<repo_id>[^/]+/[^/]+)/resolve/{_REVISION}/(?P<path>.+)": download,
    }

    def _serve(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.commit_hash = ""
        self.server.requests.append(f"{self.command} {self.path}")
        try:
            with self.server.lock:
                status, headers, answer = 200, {}, self._route()
        except _Refusal as refusal:
            status, answer = refusal.status, {"error": str(refusal)}
            headers = {"X-Error-Code": refusal.code, "X-Error-Message": str(refusal)}
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        headers |= {"ETag": f'"{_digest(content)}"', "X-Repo-Commit": self.commit_hash}
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if span and status == 200:  # Parquet is read in pieces.
            status, content = 206, content[int(span[1]) : int(span[2]) + 1]

        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(content))}).items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = _serve

    def _route(self) -> object:
        request = f"{self.command.replace('HEAD', 'GET')} {urlsplit(self.path).path}"
        for pattern, endpoint in self._ROUTES.items():
            if found := re.fullmatch(pattern, request):
                return endpoint(self, **{name: unquote(value) for name, value in found.groupdict().items() if value})
        raise _Refusal(404, f"The loopback Hub does not serve {request}.")

    def _checkout(self, kind: str, repo_id: str, revision: str) -> dict[str, bytes]:
        """Return a revision's files, and note its hash for the response."""
        repository = self.server.repositories.get((kind, repo_id))
        if repository is None:
            raise _Refusal(404, "Repository not found", "RepoNotFound")
        commit_hash = repository.branches.get(revision, revision)
        if commit_hash not in repository.commits:
            raise _Refusal(404, "Revision not found", "RevisionNotFound")
        self.commit_hash = commit_hash
        return repository.commits[commit_hash]

    def _require_token(self) -> None:
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise _Refusal(401, "Invalid credentials in Authorization header")

    def _require_uploads(self) -> None:
        self._require_token()
        if self.server.refuse_uploads:  # Not a 5xx, which the client would retry for minutes.
            raise _Refusal(403, "Storage limit reached.")

    def _url(self, kind: str, repo_id: str) -> str:
        return f"{self.server.url}/{'datasets/' if kind == 'dataset' else ''}{repo_id}"

    def log_message(self, format: str, *args: object) -> None:
        """Keep requests out of the test output."""


def _check_card(text: str) -> None:
    """The real Hub's rules for the names in a card's metadata."""
    block = re.match(r"\s*---\n(.*?)\n---", text, re.DOTALL)
    metadata = (block and yaml.safe_load(block[1])) or {}
    results = [result for model in metadata.get("model-index", ()) for result in model["results"]]
    names = [*metadata.get("datasets", ()), *metadata.get("base_model", ())]
    for name in [*names, *(result["dataset"]["type"] for result in results)]:
        if not re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", name, re.ASCII):
            raise _Refusal(400, f"Invalid metadata in README.md: {name!a} fails to match the required pattern.")


def _digest(content: bytes) -> str:
    return hashlib.sha1(content).hexdigest()


def _is_within(path: str, folder: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


def _entries(files: dict[str, bytes]) -> dict[str, dict[str, object]]:
    """Describe every file and folder as the Hub's tree listing does."""
    entries: dict[str, dict[str, object]] = {}
    for path, content in files.items():
        for folder in map(str, PurePosixPath(path).parents[:-1]):
            entries[folder] = {"type": "directory", "path": folder, "oid": _digest(folder.encode())}
        entries[path] = {"type": "file", "path": path, "oid": _digest(content), "size": len(content)}
    return entries
