"""This machine is provisioned only when no inventory was named and the default one is absent."""

import pytest

from plugins.plugin_utils._provisioner.ansible_adapter.inventory import (
    matching_hosts,
    pattern_for,
    starting_with,
)

EMPTY = {"all": [], "ungrouped": []}
LAB = {"all": ["ws1", "orin1", "orin2"], "ungrouped": ["ws1"], "jetsons": ["orin1", "orin2"]}


@pytest.fixture
def present(tree):
    return str(tree({"lab.ini": ""}) / "lab.ini")


@pytest.fixture
def absent(tmp_path):
    return str(tmp_path / "lba.ini")


@pytest.mark.parametrize(("wanted", "limit"), [("all", None), ("localhost", None), ("all", "localhost")])
def test_without_any_inventory_it_is_this_machine(absent, wanted, limit):
    assert pattern_for(wanted, EMPTY, [absent], named=False, limit=limit) == "localhost"


@pytest.mark.parametrize("groups", [EMPTY, LAB], ids=["alone", "beside a good one"])
def test_a_mistyped_inventory_is_an_error(present, absent, groups):
    with pytest.raises(ValueError, match=r"lba\.ini does not exist"):
        pattern_for("all", groups, [present, absent] if groups["all"] else [absent], named=True, limit=None)


@pytest.mark.parametrize("named", [True, False])
def test_an_empty_inventory_is_an_error(present, named):
    with pytest.raises(ValueError, match="has no hosts"):
        pattern_for("all", EMPTY, [present], named=named, limit=None)


@pytest.mark.parametrize(("wanted", "limit"), [("jetsons", None), ("all", "jetsons")])
def test_hosts_that_are_asked_for_without_an_inventory_are_not_this_machine(absent, wanted, limit):
    with pytest.raises(ValueError, match=r"jetsons.*Add -i"):
        pattern_for(wanted, EMPTY, [absent], named=False, limit=limit)


@pytest.mark.parametrize("wanted", ["all", "jetsons", "ws1,orin1", "all:!jetsons", "orin*", "jetsons[0]"])
def test_a_pattern_that_matches_is_passed_on(present, wanted):
    assert pattern_for(wanted, LAB, [present], named=True, limit=None) == wanted


@pytest.mark.parametrize("wanted", ["gpu", "jetsons:&gpu", "jetsons:!jetsons"])
def test_a_group_that_is_empty_is_no_mistake(present, wanted):
    assert pattern_for(wanted, LAB | {"gpu": []}, [present], named=True, limit=None) == wanted


@pytest.mark.parametrize("pattern", ["jetsons", "!ws1", "&jetsons"])
def test_putting_a_host_first_changes_no_patterns_hosts(pattern):
    assert matching_hosts(",".join(starting_with("orin2", pattern)), LAB) == {"orin1", "orin2"}


def test_a_list_of_hosts_is_no_file():
    assert pattern_for("all", LAB, ["ws1,orin1,orin2"], named=True, limit=None) == "all"


def test_a_misspelt_group_is_given_the_nearest_name(present):
    with pytest.raises(ValueError, match=r"did you mean jetsons\?"):
        pattern_for("jetsno", LAB, [present], named=True, limit=None)
