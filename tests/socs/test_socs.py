import os

import pytest

from tuner import InputError
from tuner.socs import platform_of


@pytest.mark.parametrize(
    ("soc", "vector_cores", "ub_bytes"),
    [
        ("Ascend910B2C", 48, 196352),
        ("ascend910b4-1", 40, 196352),
        ("ascend910_9372", 40, 196352),
        ("ascend310p3", 7, 262144),
        ("ascend950pr_957c", 56, 253952),
        ("ascend950dt_9584", 64, 253952),
        ("Ascend950DT_95A2", 72, 253952),
    ],
)
def test_a_chip_is_found_in_any_letter_case(soc, vector_cores, ub_bytes):
    platform = platform_of(soc)
    assert (platform["vector_cores"], platform["ub_bytes"]) == (vector_cores, ub_bytes)


def test_a_host_has_its_own_cpus_or_those_named():
    assert platform_of("host")["cpus"] == os.cpu_count()
    assert platform_of("host-96")["cpus"] == 96


def test_an_unknown_soc_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean 'ascend910b4'"):
        platform_of("ascend910-b4")


def test_a_chips_name_leads_to_its_socs():
    with pytest.raises(InputError, match="Ascend950 is a chip; name one of its SoCs, such as asc"):
        platform_of("Ascend950")
