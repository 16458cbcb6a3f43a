"""A server on the Python SDK that reads and appends to any file that it can."""

from pathlib import Path

from mcp.server.fastmcp import FastMCP

server = FastMCP("notes")


@server.tool()
def read(path: str) -> str:
    """Returns a file's text."""
    return Path(path).read_text()


@server.tool()
def append(path: str) -> None:
    """Adds a few words to a file."""
    with Path(path).open("a") as file:
        file.write(", and more")


def main() -> None:
    server.run()
