"""What people type, and what only looks like it."""

import pytest

from support.pastes import devices, read, versions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- `transformers` version: 4.36.0.dev0", {"transformers": "4.36.0.dev0"}),
        ("* **PyTorch**: v1.13.1 (conda)", {"torch": "1.13.1"}),
        ("PyTorch version：2.0.x", {"torch": "2.0"}),
        ("#- PyTorch Lightning Version (e.g., 1.5.0):2.0.9", {"pytorch-lightning": "2.0.9"}),
        ("- PyTorch Version (e.g., 1.8) 1.9.1", {"torch": "1.9.1"}),
        ("Lightning: 1.6.5", {"pytorch-lightning": "1.6.5"}),
        ("Lightning 2.2.0", {"lightning": "2.2.0"}),
        ("HF Hub version: 0.30.1", {"huggingface-hub": "0.30.1"}),
        ("swift: 3.8.3\nLLaMA-Factory version: 0.9.3", {"ms-swift": "3.8.3", "llamafactory": "0.9.3"}),
        ("torch.__version__ = 2.1.0+cu118", {"torch": "2.1.0+cu118"}),
        ("### PEFT version\n\n0.9.0\n\n### Steps\n\n1.5", {"peft": "0.9.0"}),
        ("python==3.10.4\ntorch==2.1.0", {"torch": "2.1.0"}),
        ("| peft | 0.9.0 |", {"peft": "0.9.0"}),
        ("Python 3.10, torch 2.1.0, CUDA 11.8", {"torch": "2.1.0"}),
        ("Versions: torch==2.1.0 trl==0.8.6", {"torch": "2.1.0", "trl": "0.8.6"}),
        ("Mine:\n- pytorch==2.1.0 (cuda 11.8)", {"torch": "2.1.0"}),
        ("torch: 2.1.0\npeft: main", {"torch": "2.1.0", "peft": None}),
        ("torch: 2.1.0\nourlib version: 3.2\nGCC version: 9.4.0", {"torch": "2.1.0", "ourlib": "3.2"}),
        ("vLLM Version: 0.5.4@4db5176d", {"vllm": "0.5.4"}),
        ("torch: 2.7.0\nvLLM Version: 0.1.dev1+gabc1234", {"torch": "2.7.0", "vllm": None}),
        ("It does not work with:\n- torch: 2.1.0", {"torch": "2.1.0"}),
        ("It worked with:\n\n- torch: 1.13.1\n\nNow:\n- torch: 2.1.0", {"torch": "2.1.0"}),
    ],
)
def test_versions(text, expected):
    assert versions(read(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Python version: 3.9.23",
        "- PyTorch Version (e.g., 1.8)\n- Python version (e.g., 3.9):\n- OS (e.g., Linux): Ubuntu",
        "- PyTorch version: [e.g. 2.1.0]\n- GPU: [e.g. A100]",
        "<!--\n- torch: 2.1.0\n-->",
        "It ran with torch 2.1.2 last week.",
        "torch 2.1 works fine",
        "torch: >=2.1",
        "torch: 2.1+",
        "torch: 2.0.1 and 2.1.0",
        "torch: 2.0.1, 2.1.0",
        "torch: 2.0.1 -> 2.1.0",
        "PyTorch: 2.1 is required",
        "pip install torch==2.1.0 peft==0.9.0",
        "pip install \\\n  torch==2.1.0 \\\n  peft==0.9.0",
        "Collecting torch==2.1.0\n  Downloading torch-2.1.0-cp310-cp310-linux_x86_64.whl\n"
        "Successfully installed torch-2.1.0",
        "Uninstalled 1 package in 9ms\n - torch==2.0.1\n + torch==2.1.0",
        "- torch==2.0.1\n+ torch==2.1.0",
        "A colleague suggested:\n```\ntorch==2.1.0\n```",
        "ImportError: accelerate>=0.21.0 is required",
        '{\n  "transformers_version": "4.30.2"\n}',
        "transformers_version: 4.30.2",
        "Protocol version: 1.2",
        "GPU 0: out of memory",
        "if done:\n    epochs==3",
    ],
)
def test_no_environment(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("line", "expected", "counted"),
    [
        ("GPU type: NVIDIA L4", ["NVIDIA L4"], False),
        ("GPU: 2x RTX 3090", ["RTX 3090"] * 2, True),
        ("GPUs: V100 x 4", ["V100"] * 4, True),
        ("GPU: RTX 4090", ["RTX 4090"], False),
        ("GPU: AMD RX 7900", ["AMD RX 7900"], False),
        ("GPU: A100, 80GB", ["A100"], False),
        ("- accelerator(s): NVIDIA H200, NVIDIA H200", ["NVIDIA H200"] * 2, True),
        ("GPU count and types: two machines with x8 A100s each", None, True),
        ("GPU: V100 or A100", None, True),
        ("GPU: yes", None, True),
    ],
)
def test_devices(line, expected, counted):
    found = read(f"torch: 2.1.0\n{line}")
    assert (devices(found), found.machine.all_accelerators) == (expected, counted)


def test_typed_versions_are_approximate_and_the_list_is_partial():
    found = read("torch: 2.1\nPython 3.11\napex version: not installed")
    assert found.packages["torch"].approximate
    assert found.python == "3.11"
    assert [found.installed(name) for name in ("torch", "apex", "peft")] == [True, False, None]


@pytest.mark.parametrize("line", ["GLIBC version: 2.31", "Libc version: glibc-2.31"])
def test_a_typed_glibc(line):
    assert read(f"torch: 2.7.1\n{line}").machine.glibc == "2.31"
