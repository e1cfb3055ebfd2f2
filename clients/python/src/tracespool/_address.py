"""An address and its options become a transport."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import TypedDict
from urllib.parse import quote, unquote, urlsplit

from tracespool._bundle import DAEMON, PROGRAM
from tracespool._connection import Transport
from tracespool._pipes import PipeTransport

Address = str | os.PathLike[str]
Command = Address | Sequence[Address]
"""A program, or a program and its first arguments."""

_SSH_ADDRESS = re.compile(
    r"(?:(?P<user>\w[\w.@-]*)@)?(?:(?P<name>\w[\w.-]*)|\[(?P<ipv6>[0-9a-fA-F:][\w:.%]*)\])"
    r"(?::(?P<port>\d+))?(?P<path>/.+)",
    re.DOTALL,
)


class Options(TypedDict, total=False):
    """Each applies to some kinds of address and is ignored by the rest, so a batch can mix them."""

    flags: Sequence[str]
    command: Command
    ssh: Command
    token: str
    ca_file: Address


def check(options: Options) -> None:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unknown options: {', '.join(sorted(unknown))}")
    if isinstance(options.get("flags"), str):
        raise TypeError("flags must be a list of words")


def connect(address: Address, options: Options) -> Transport:
    check(options)
    found = re.match(r"([a-z]{2,})://", address, re.I) if isinstance(address, str) else None
    text, scheme = os.fspath(address), found[1].lower() if found else ""
    arguments = ["--stdiod", *options.get("flags", ()), "--"]
    if not scheme:
        command = _words(options.get("command") or _local_daemon())
        # Even after `--`, a bare word may be one of the daemon's commands, or `-` for its input.
        path = f"./{text}" if re.fullmatch(r"[a-z-]+", text) else text
        return PipeTransport([*command, *arguments, path], text)
    if scheme == "ssh":
        return PipeTransport(_ssh_command(text, arguments, options), text)
    if scheme in ("http", "https"):
        return _over_http(text, options)
    raise ValueError(f"an address is a path, or starts with http://, https:// or ssh://: {text}")


def _words(command: Command) -> list[str]:
    words = [command] if isinstance(command, str | os.PathLike) else command
    return [os.fspath(word) for word in words]


def _local_daemon() -> Command:
    lexer = shlex.shlex(os.environ.get("TRACESPOOL_COMMAND", ""), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.sep == "\\":
        lexer.escape = ""
    return list(lexer) or (DAEMON if DAEMON.exists() else PROGRAM)


def _ssh_command(address: str, arguments: list[str], options: Options) -> list[str]:
    """ssh hands its command to a shell, so every word is quoted."""
    found = _SSH_ADDRESS.fullmatch(address, len("ssh://"))
    if not found:
        raise ValueError(f"expected ssh://[USER@]HOST[:PORT]/PATH: {address}")
    path = found["path"]
    quoted = "~/" + shlex.quote(path[3:]) if path.startswith("/~/") else shlex.quote(path)
    daemon = shlex.join([*_words(options.get("command") or PROGRAM), *arguments])
    return [
        *_words(options.get("ssh") or "ssh"),
        *("-T", "-o", "ServerAliveInterval=15"),
        *(("-l", found["user"]) if found["user"] else ()),
        *(("-p", found["port"]) if found["port"] else ()),
        *("--", found["name"] or found["ipv6"], f"exec {daemon} {quoted}"),
    ]


def _over_http(address: str, options: Options) -> Transport:
    from tracespool._http import HttpTransport  # urllib3 takes longer to import than a small load.

    parts = urlsplit(address)
    in_url = re.search(r"(?:^|&)token=([^&]*)", parts.query)
    token = options.get("token") or (
        unquote(in_url[1]) if in_url else os.environ.get("TRACESPOOL_TOKEN", "")
    )
    path = quote(parts.path.rstrip("/"), safe="/%", errors="surrogateescape")
    ca_file = os.fspath(options["ca_file"]) if options.get("ca_file") else None
    return HttpTransport(f"{parts.scheme}://{parts.netloc}{path}", token.strip(), ca_file)
