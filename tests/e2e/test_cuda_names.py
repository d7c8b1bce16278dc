"""Kernel names: many, long, borrowed, missing and malformed."""

import re

import pytest

pytest_plugins = ["fake_cuda"]

LONGEST = 16384


def test_16384_names_are_all_kept(cuda):
    saved = cuda("kernel k distinct=16384 count=2 length=200").finish()
    assert saved.kernels() == {f"k{i}".rjust(200, "x"): 2 for i in range(16384)}
    assert saved.losses() == {}


@pytest.mark.sanitized
def test_names_of_16_kib_are_whole(cuda):
    saved = cuda(f"kernel k distinct=200 length={LONGEST}").finish()
    assert saved.kernels() == {f"k{i}".rjust(LONGEST, "x"): 1 for i in range(200)}


@pytest.mark.sanitized
@pytest.mark.parametrize("length", [LONGEST + 1, 512 * 1024])
def test_longer_names_that_differ_in_the_last_byte_stay_apart(cuda, length):
    run = cuda(f"kernel a length={length} count=2", f"kernel b length={length} count=3")
    kernels = run.finish().kernels()
    assert sorted(kernels.values()) == [2, 3]
    assert all(re.fullmatch(f"x{{{LONGEST}}}#[0-9a-f]{{16}}", name) for name in kernels)


def test_time_beyond_the_limit_goes_to_other(cuda):
    names = 40000
    saved = cuda(f"kernel k distinct={names} ns=10", "kernel k0 ns=10 ; memset device").finish()
    kernels = saved.kernels()
    assert len(kernels) > 16384
    assert kernels["k0"] == 2
    assert sum(saved.values("cuda_kernels_nanoseconds").values()) == (names + 1) * 10
    assert saved.losses() == {"name_limit": kernels["other"]}
    assert saved.samples("cuda_memset_nanoseconds") == {"device": 1}


def test_a_kernel_that_is_called_other_is_no_loss(cuda):
    saved = cuda("kernel other count=3").finish()
    assert saved.kernels() == {"other": 3}
    assert saved.losses() == {}


def test_an_address_that_is_reused_for_another_name(cuda):
    saved = cuda(
        "kernel first count=2 ; flush ; rename first later ; kernel first count=3"
    ).finish()
    assert saved.kernels() == {"first": 2, "later": 3}


@pytest.mark.sanitized
def test_missing_and_malformed_names_affect_only_themselves(cuda):
    saved = cuda(
        "kernel a nameless=1 count=2 ; kernel %22q%5c%0a%01 count=3",
        "kernel bad%ff count=4 ; kernel cut%e2%82 count=5 ; kernel %c3%a9 count=6",
    ).finish()
    kernels = {re.sub("\ufffd+", "?", name): count for name, count in saved.kernels().items()}
    assert kernels == {"unknown": 2, '"q\\\n\x01': 3, "bad?": 4, "cut?": 5, "é": 6}
