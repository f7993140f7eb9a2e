"""Fails if scripts/api-docs does, or if a name in the reference that it writes has no comment.

Doxygen warns of most such names, but not of enumerators and friends, so its XML is read too.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "api-docs"
SKIPPED = 77
# What Doxygen does not see, it does not miss: a member, a friend, a function of an opt-in header,
# and one that a macro makes.
SAMPLES = ("Mesh: volume", "Complex: conj", "eigen.hpp: eigen_array", "arithmetic.hpp: exp")


def has_comment(element: ElementTree.Element) -> bool:
    parts = element.findall("briefdescription") + element.findall("detaileddescription")
    return any(text.strip() for part in parts for text in part.itertext())


def public_names(folder: Path) -> Iterator[tuple[str, bool]]:
    """Each name with its scope, and whether it has a comment."""
    for file in sorted(folder.glob("*.xml")):
        for scope in ElementTree.parse(file).iterfind("compounddef"):
            if scope.get("prot") != "private":
                yield from members_of(scope)


def members_of(scope: ElementTree.Element) -> Iterator[tuple[str, bool]]:
    scope_name = scope.findtext("compoundname", "")
    for member in scope.iterfind(".//memberdef[@prot='public']"):
        is_constructor = member.findtext("name") == scope_name
        arguments = member.findtext("argsstring", "")
        if (is_constructor and arguments.startswith("()")) or arguments.endswith("=delete"):
            continue
        for named in [member, *member.findall("enumvalue")]:
            yield f"{scope_name}: {named.findtext('name')}", has_comment(named)


def main() -> int:
    if shutil.which("doxygen") is None:
        print("Skipped: there is no doxygen. scripts/api-docs installs it.")
        return SKIPPED
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run([SCRIPT, folder], check=False).returncode != 0:
            return 1
        names = list(public_names(Path(folder) / "xml"))
    faults = [f"{name} has no comment" for name, is_commented in names if not is_commented]
    for name in SAMPLES:
        if name not in dict(names):
            faults.append(f"{name} is not in the reference")
    print(*faults, f"{len(names)} names, {len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
