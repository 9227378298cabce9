"""A folder whose files change under a lock, all or none, and the names that its files may have."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

from skinlab.errors import SkinlabError
from skinlab.study import journal

_PATTERNS = ("*.toml", "*.csv", "*.jsonl", "ratings/*.toml", "ratings/*.csv", "outputs/*.csv", "calls/*.csv")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def file_stem(name: str) -> str:
    """A source's name as a file name that stays in its folder: "openai/gpt" becomes "openai%2Fgpt"."""
    if not name.strip() or ".." in name or re.search(r"^([./\\]|~\$)|[\x00-\x1f\x7f]", name) or len(name.encode()) > 80:
        raise SkinlabError(
            f'"{name}" cannot be a name. Use up to 80 characters, with no ".." and no dot or slash first.'
        )
    return re.sub(r'[<>:"/\\|?*%]', lambda match: f"%{ord(match[0]):02X}", name)


def require_portable(name: str) -> None:
    """Refuse a new name that Windows keeps for a device, since a file so named could not be checked out there."""
    if _WINDOWS_DEVICE.fullmatch(name):
        raise SkinlabError(f'"{name}" cannot be a name, as Windows cannot store a file called that. Add a word to it.')


def write_file(file: Path, content: bytes) -> None:
    """Write a file that a user asked for: whole, or not at all. A link or a pipe is written to, and never replaced."""
    draft = file.with_name(f".{file.name}.draft")
    try:
        if file.is_symlink() or (file.exists() and not file.is_file()):
            file.write_bytes(content)
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SkinlabError(f"{file} was not written. {journal.cause(error)}") from None


def checked_quarter(name: str) -> str:
    """A quarter's name, which is also its folder's."""
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise SkinlabError(f'"{name}" cannot name a quarter. Use letters, digits, "-" and "_", as in 2026Q4.')
    return name


class Store:
    """The files of one study. Inside `changing`, writes are held back, and reads see them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._held: dict[str, bytes] | None = None
        self.threads = RLock()
        self.last_saved: dict[str, object] = {}  # the stamps of the files that the last change wrote

    @property
    def is_changed(self) -> bool:
        """Whether writes are waiting to be saved."""
        return bool(self._held)

    def read(self, name: str) -> bytes | None:
        """A file's content; None when there is no such file."""
        if self._held and name in self._held:
            return self._held[name]
        return (self.path / name).read_bytes() if (self.path / name).is_file() else None

    def plain(self, name: str) -> bytes:
        """A file's content with one kind of line end, since git may convert them; empty when there is no such file."""
        data = self.read(name) or b""
        return data.replace(b"\r\n", b"\n") if b"\r" in data else data

    def stamp(self, name: str) -> object:
        """Something that changes whenever the file does. A write that is held back equals no other stamp."""
        if self._held and name in self._held:
            return object()
        found = (self.path / name).stat() if (self.path / name).is_file() else None
        return found and (found.st_ino, found.st_mtime_ns, found.st_ctime_ns, found.st_size)

    def stamps(self) -> dict[str, object]:
        """Each file's stamp."""
        return {name: self.stamp(name) for name in self.names()}

    def names(self) -> list[str]:
        """The study's files, without its frozen quarters and its cache."""
        found = {path.relative_to(self.path).as_posix() for pattern in _PATTERNS for path in self.path.glob(pattern)}
        return sorted(name for name in found | set(self._held or ()) if not Path(name).name.startswith((".", "~$")))

    def hashes(self) -> dict[str, str]:
        """Each file's SHA-256, whatever its line ends."""
        return {name: hashlib.sha256(self.plain(name)).hexdigest() for name in self.names()}

    def write(self, name: str, content: bytes) -> None:
        """Replace a file when the change ends."""
        if self._held is None:
            raise RuntimeError("write inside changing()")
        self._held[name] = content

    @contextmanager
    def changing(self) -> Iterator[bool]:
        """Hold the lock, and save the writes at the end. It nests, and yields whether this is the outermost."""
        from filelock import FileLock

        with self.threads:
            if self._held is not None:
                yield False
                return
            with FileLock(self.path / ".lock"):
                journal.undo(self.path)
                self._held = {}
                try:
                    yield True
                    journal.save(self.path, self._held)
                    saved, self._held = self._held, None
                    self.last_saved = {name: self.stamp(name) for name in saved}
                finally:
                    self._held = None

    def recover(self) -> None:
        """Undo a change that was cut short, or wait for one that is being saved."""
        if journal.is_open(self.path):
            with self.changing():
                pass
