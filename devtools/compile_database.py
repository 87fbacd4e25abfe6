# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""Usage: compile_database.py BUILD_DIRECTORY OUTPUT_DIRECTORY FILE...

Keeps one compile command for each file. Most files are built several ways, and clang-tidy would
check each way. Fails for a file that nothing builds, such as a suite missing from its list.
"""

import json
import sys
from pathlib import Path

DATABASE = "compile_commands.json"


def main(build: Path, output: Path, *files: Path) -> int:
    commands: dict[Path, object] = {}
    for command in json.loads((build / DATABASE).read_text()):
        commands.setdefault(Path(command["directory"], command["file"]).resolve(), command)

    unbuilt = [file for file in files if file.resolve() not in commands]
    for file in unbuilt:
        print(f"{file}: nothing builds it; add it to its directory's meson.build")

    output.mkdir(exist_ok=True)
    (output / DATABASE).write_text(json.dumps(list(commands.values())))
    return 1 if unbuilt else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
