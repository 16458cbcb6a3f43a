"""Prints an installed package and all that it needs, as JSON."""

import json
import sys
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def needs(name: str, extras: set[str]) -> list[Requirement]:
    requirements = [Requirement(text) for text in distribution(name).requires or []]
    return [r for r in requirements if not r.marker or any(r.marker.evaluate({"extra": e}) for e in {"", *extras})]


def describe(requirement: Requirement, found: dict[str, dict[str, str | list[str]]]) -> None:
    name = canonicalize_name(requirement.name)
    if name in found:
        return
    package, needed = distribution(name), needs(name, requirement.extras)
    files = [str(file) for file in package.files or [] if file.suffix != ".pyc"]
    found[name] = {
        "name": name,
        "version": package.version,
        "folder": str(package.locate_file("")),
        "requires": [r.name for r in needed],
        "files": [file for file in files if not file.startswith("..") and ".dist-info/" not in file],
    }
    for other in needed:
        describe(other, found)


packages: dict[str, dict[str, str | list[str]]] = {}
describe(Requirement(sys.argv[1]), packages)
json.dump(list(packages.values()), sys.stdout)
