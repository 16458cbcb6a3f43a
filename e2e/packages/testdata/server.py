"""The same server as server.js."""

import errno
import json
import os
import sys
from pathlib import Path

from words import word

NOTES = Path(__file__).with_name("notes.txt")


def say(note="", read=""):
    if note:
        with NOTES.open("a") as file:
            file.write(note + ";")
    try:
        content = Path(read or NOTES).read_text()
    except OSError as error:
        content = errno.errorcode[error.errno] if read else ""
    parent = Path(f"/proc/{os.getppid()}/comm").read_text().strip()
    return f"word={word} notes={content} file={NOTES} parent={parent} args={','.join(sys.argv[1:])}"


METHODS = {
    "initialize": lambda _: {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "greeter", "version": "1"},
    },
    "tools/list": lambda _: {"tools": [{"name": "say", "description": f"Says {word}", "inputSchema": {"type": "object"}}]},
    "tools/call": lambda params: {"content": [{"type": "text", "text": say(**params.get("arguments", {}))}]},
}


def main():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        answer = {"jsonrpc": "2.0", "id": request["id"]}
        if request["method"] in METHODS:
            answer["result"] = METHODS[request["method"]](request.get("params"))
        else:
            answer["error"] = {"code": -32601, "message": "unknown"}
        print(json.dumps(answer), flush=True)
