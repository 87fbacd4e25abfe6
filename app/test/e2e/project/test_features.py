# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The list of features claims only what a test or a page backs."""

import re

from harness import DPDK_SOURCE, ROOT

GUIDES = ROOT / "doc/guides"
TESTS = ROOT / "app/test"


def names_in(paths, pattern):
    return {name for path in paths for name in re.findall(pattern, path.read_text(), re.MULTILINE)}


def test_every_feature_is_one_of_dpdks_and_is_backed():
    known = names_in([DPDK_SOURCE / "doc/guides/nics/features/default.ini"], r"^(\S.*?) *=$")
    backers = (
        names_in(TESTS.rglob("test_*.c"), r"TEST_\w*CASE\((test_\w+)\)")
        | names_in(TESTS.rglob("test_*.py"), r"^def (test_\w+)")
        | {str(page.relative_to(GUIDES)) for page in GUIDES.rglob("*.rst")}
    )
    text = (GUIDES / "nics/features/hfi1.ini").read_text()
    rows = re.findall(r"^; (.+)\n(\S.*?) *= Y$", text, re.MULTILINE)

    assert len(rows) == text.count("=") >= 30
    for names, feature in rows:
        assert feature in known
        assert set(names.split()) <= backers, feature
