"""The output of verl's diagnose.py, in which three rows are called `Version`."""

from support.pastes import read, versions

PRINTED = """----------Python Info----------
Version      : 3.12.3
------------Pip Info-----------
Version      : 25.3
vllm\t     : not found.
torch\t     : 2.9.1+cu129
----------verl Info-----------
Version      : 0.7.0.dev
----------Platform Info----------
Platform     : Linux-5.15.0-x86_64-with-glibc2.39
version      : #64-Ubuntu SMP
----------Environment----------
CUDA Compiler : Cuda compilation tools, release 12.9, V12.9.86
----------System Info----------
GPU Count\t: 2
GPU 1\tType    : NVIDIA H20
GPU 1\tMemory  : 95.58 GB
GPU 2\tType    : NVIDIA H20
"""


def test_each_version_goes_with_its_heading():
    found = read(PRINTED)
    assert versions(found) == {"torch": "2.9.1+cu129", "verl": "0.7.0.dev"}
    assert (found.python, found.installed("vllm"), found.machine.nvcc) == ("3.12.3", False, "12.9")
    assert (len(found.machine.accelerators), found.machine.all_accelerators) == (2, True)


def test_a_list_of_devices_that_was_cut_short_is_not_all():
    assert not read(PRINTED.replace("Count\t: 2", "Count\t: 8")).machine.all_accelerators
