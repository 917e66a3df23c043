"""Reads files from one commit of a git clone, without a work tree."""

import io
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from PIL import Image


class GitSource(NamedTuple):
    repo: str
    commit: str
    directory: str


class GitTreeReader:
    """Reads the files under one directory of one commit, by path relative to that directory."""

    def __init__(self, clones_directory: Path, origin: GitSource) -> None:
        repo = clones_directory / origin.repo.replace("/", "+") / "repo"
        git_command = ["git", f"--git-dir={repo / '.git' if (repo / '.git').is_dir() else repo}"]
        listing = subprocess.check_output([*git_command, "ls-tree", "-rz", f"{origin.commit}:{origin.directory}"])
        entries = (entry.split("\t", 1) for entry in listing.decode().split("\0") if entry)
        self.blobs = {path: header.split()[2] for header, path in entries}
        self.git_process = subprocess.Popen(
            [*git_command, "cat-file", "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self) -> GitTreeReader:
        return self

    def __exit__(self, *_: object) -> None:
        self.git_process.communicate()

    def match_paths(self, pattern: str) -> list[re.Match[str]]:
        return [match for path in self.blobs if (match := re.fullmatch(pattern, path))]

    def read_bytes(self, path: str) -> bytes:
        assert self.git_process.stdin and self.git_process.stdout
        self.git_process.stdin.write(f"{self.blobs[path]}\n".encode())
        self.git_process.stdin.flush()
        header = self.git_process.stdout.readline().split()
        if header[1] != b"blob":
            raise FileNotFoundError(f"{path} is listed, but the clone lacks its content")
        return self.git_process.stdout.read(int(header[2]) + 1)[:-1]

    def read_image(self, path: str) -> Image.Image:
        return Image.open(io.BytesIO(self.read_bytes(path)))
