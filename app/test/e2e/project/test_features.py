# SPDX-License-Identifier: BSD-3-Clause
# Copyright(c) 2026 The dpdk-hfi1 contributors

"""The list of features is what the running port offers, and a test or a page backs each."""

import platform
import re

from harness import BUILD, DPDK_SOURCE, ROOT, run
from testpmd import PLUGIN_ARGUMENTS, PLUGIN_ENVIRONMENT, eal_arguments

GUIDES = ROOT / "doc/guides"
TESTS = ROOT / "app/test"
FEATURES = (GUIDES / "nics/features/hfi1.ini").read_text()


def names_in(paths, pattern):
    return {name for path in paths for name in re.findall(pattern, path.read_text(), re.MULTILINE)}


def test_every_feature_is_one_of_dpdks_and_is_backed():
    known = names_in([DPDK_SOURCE / "doc/guides/nics/features/default.ini"], r"^(\S.*?) *=$")
    backers = (
        names_in(TESTS.rglob("test_*.c"), r"TEST_\w*CASE\((test_\w+)\)")
        | names_in(TESTS.rglob("test_*.py"), r"^def (test_\w+)")
        | {str(page.relative_to(GUIDES)) for page in GUIDES.rglob("*.rst")}
    )
    rows = re.findall(r"^; (.+)\n(\S.*?) *= Y$", FEATURES, re.MULTILINE)

    assert len(rows) == FEATURES.count("=")
    assert FEATURES.partition("[rte_flow")[0].count("= Y") >= 46
    for names, feature in rows:
        assert feature in known
        assert set(names.split()) <= backers, feature


def answers(*eal):
    program = BUILD / "app/test/hfi1-features"
    output = run(program, *PLUGIN_ARGUMENTS, *eal, env=PLUGIN_ENVIRONMENT).stdout
    return dict(re.findall(r"(?m)^(.+) = ([YN])$", output))


def test_the_running_port_offers_what_is_listed_and_no_more(fabric, testpmd, huge_memory):
    vdev = f"net_hfi1_0,fabric={fabric}"
    found = answers(*eal_arguments(vdev), "--no-shconf")
    prefix = testpmd(vdev, memory=huge_memory).prefix
    secondary = eal_arguments(memory=huge_memory, first_lcore=2)
    found |= answers(*secondary, "--proc-type=secondary", f"--file-prefix={prefix}")
    offered = {row for row, answer in found.items() if answer == "Y"}
    offered |= {platform.system(), platform.machine().replace("_", "-")}
    listed = set(re.findall(r"(?m)^(\S.*?) *= Y$", FEATURES))

    assert "N" in found.values()
    assert offered == {row for row in listed if not row.endswith(" doc")}
