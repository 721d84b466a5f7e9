"""Every scenario's hosts are there and answer."""

import os

from testinfra.utils.ansible_runner import AnsibleRunner


def test_inventory_holds_the_scenarios_hosts(pytestconfig):
    # With no host, testinfra would skip every other test and the scenario would pass.
    hosts = AnsibleRunner.get_runner(pytestconfig.getoption("ansible_inventory")).get_hosts()
    assert hosts
    assert sorted(hosts) == sorted(os.environ["BED_HOSTS"].split())
