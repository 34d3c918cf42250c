"""torch: which devices it has, and its modules."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ...core.model import UNKNOWN, Call, Setting, Symbol
from ...core.names import matches
from ...knowledge.hardware.masks import visible
from ...languages.python.interpreter import unread
from ...languages.python.interpreter.attributes import set_attribute
from ...languages.python.interpreter.boundary import is_own
from ...languages.python.interpreter.surroundings import Input
from ...languages.python.interpreter.values import Arguments, Bound, Instance, Value, is_of_project, maybe
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter
    from ..reading import Reading

_MODULE = "torch.nn.modules.module.Module"
_PRETRAINED = "transformers.modeling_utils.PreTrainedModel"  # it overrides the methods that move a module
_NO_DEVICE = re.compile(r"gpu(:\d+)?|[\d,]+|[A-Z]+(:\d+)?|cuda:\d+,.*")  # a back end may register other words
_DTYPES = {"float16": "half", "float32": "float", "float64": "double", "bfloat16": ""}  # with their other names
_READ_ONCE = ("CUDA_VISIBLE_DEVICES", "PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")


class _VersionText(str):
    """`torch.__version__`, which newer releases order as a version and older ones as text."""

    def __lt__(self, _other: object) -> Any:
        return UNKNOWN

    __le__ = __gt__ = __ge__ = __lt__


def is_set_too_late(variable: str, earlier: Iterable[Call]) -> bool:
    """Whether CUDA reads it only when it starts, and one of the earlier calls has started it."""
    return variable in _READ_ONCE and any(map(_starts_cuda, earlier))


def _starts_cuda(call: Call) -> bool:
    device = call.args[0] if call.args and call.callee.endswith(".to") else None
    if isinstance(device, Call) and device.args:
        device = device.args[0]
    moves = isinstance(device, str) and device.startswith("cuda")
    return moves or matches(call.callee, ("**.cuda", "torch.cuda.set_device", "torch.cuda.init"))


def _constants(reading: Reading) -> dict[str, Value]:
    torch = reading.environment.packages.get("torch")
    if not reading.entering or not torch or not torch.version:
        return {}
    known: dict[str, Value] = {"torch.__version__": _VersionText(torch.version)}
    known.update({f"torch.{alias}": Symbol(f"torch.{name}") for name, alias in _DTYPES.items() if alias})
    return {**known, "torch.version.cuda": None, "torch.version.hip": None} if _is_cpu_build(reading) else known


def _is_cpu_build(reading: Reading) -> bool:
    """A CI runner often has a CPU build in place of the one that trains."""
    torch = reading.environment.packages.get("torch")
    return torch is not None and torch.build.kind == "cpu" and not reading.environment.variables.get("CI")


def _lacks_gpus(it: Interpreter) -> bool:
    reading = reading_of(it)
    if not it.libraries or not _is_cpu_build(reading):
        return False
    build = Setting(None, f"torch {reading.environment.packages['torch'].version} is a CPU build", default=True)
    return not it.inputs.hides(Input("machine", name="cuda"), build)


def _gpu_count(it: Interpreter) -> int | None:
    """Returns the number of GPUs that torch finds. A build for GPUs with none here may be meant for another machine."""
    if _lacks_gpus(it):
        return 0
    reading = reading_of(it)
    torch, machine = reading.environment.packages.get("torch"), reading.environment.machine
    vendor = {"cuda": "nvidia", "rocm": "amd"}.get(torch.build.kind or "") if torch else None
    devices = [device for device in machine.accelerators or () if vendor and device.vendor == vendor]
    masks_itself = reading.launch.launcher not in ("python", "torchrun")
    if not devices or not reading.runs_here or not reading.launch.words or masks_itself:
        reading.counted_unknown_gpus = True
        mask = reading.variable("CUDA_VISIBLE_DEVICES") if reading.plain else None
        numbers = isinstance(mask, str) and re.fullmatch(r"\d+(,\d+)*", mask)
        return len(set(numbers[0].split(","))) if numbers else reading.assumed_gpus
    chosen = visible(tuple(devices), reading.variable)
    if chosen.assumed or not chosen.counted:
        return None
    count = Setting(None, f"{len(chosen.devices)} of this machine's GPUs visible", default=True)
    return None if it.inputs.hides(Input("machine", name="cuda"), count) else len(chosen.devices)


def _moves(it: Interpreter, name: str, given: Arguments) -> Value:
    """Raises for a call that puts something on a GPU which this build cannot have."""
    method = name.rpartition(".")[2]
    targets = [given.keywords.get("device")] if name.startswith("torch.") or method == "to" else []
    if method == "to":
        targets.append(given.get(1, default=None))
    kinds = [
        item.attributes["type"] if type(item) is Instance and item.kind == "torch.device" else item for item in targets
    ]
    on_gpu = (method == "cuda" and name != "torch.cuda") or name == "torch.cuda.set_device"
    on_gpu |= any(isinstance(kind, str) and kind.partition(":")[0] == "cuda" for kind in kinds)
    is_patched = on_gpu and any(item.name.endswith((".cuda", ".to")) for item in it.recorder.assignments)
    if on_gpu and not is_patched and it.frame.module.in_project and _lacks_gpus(it):
        return it.fail("AssertionError", "Torch not compiled with CUDA enabled", sure=True)
    return NotImplemented


FRAMEWORK = Framework(constants=_constants, on_unread_call=_moves)
MODELS = FRAMEWORK.with_source


@FRAMEWORK.without_source.add("torch.cuda.is_available")
def _on_a_mac(it: Interpreter, _given: Arguments) -> Value:
    reading = reading_of(it)
    return False if reading.environment.machine.os == "macos" and not reading.launch.scheduler else NotImplemented


@FRAMEWORK.without_source.add("torch.backends.mps.is_available", "torch.mps.is_available")
def _on_apple_silicon(it: Interpreter, _given: Arguments) -> Value:
    """A Python for Intel processors, and a CI runner's virtual machine, may not reach the GPU."""
    reading = reading_of(it)
    machine = reading.environment.machine
    elsewhere = reading.launch.scheduler or reading.environment.variables.get("CI")
    has_gpu = machine.arch == "arm64" and any(device.vendor == "apple" for device in machine.accelerators or ())
    return True if has_gpu and not elsewhere else NotImplemented


@MODELS.add("torch.cuda.is_available")
def _has_gpus(it: Interpreter, _given: Arguments) -> Value:
    count = _gpu_count(it)
    return UNKNOWN if count is None else count > 0


@MODELS.add("torch.backends.cudnn.is_available")
def _has_cudnn(it: Interpreter, _given: Arguments) -> Value:
    return maybe(False if _lacks_gpus(it) else None)


@MODELS.add("torch.xpu.is_available")
def _has_xpus(it: Interpreter, _given: Arguments) -> Value:
    reading = reading_of(it)
    packages, builds = reading.environment.packages, ("cuda", "rocm", None) if reading.plain else ("cuda", "rocm")
    for_others = (packages["torch"].build.kind if "torch" in packages else None) in builds
    return maybe(False if _lacks_gpus(it) or (for_others and "intel-extension-for-pytorch" not in packages) else None)


@MODELS.add("torch.cuda.device_count", "torch.accelerator.device_count")
def _count(it: Interpreter, _given: Arguments) -> Value:
    count = _gpu_count(it)
    return UNKNOWN if count is None else count


@MODELS.add("torch.backends.mps.is_available", "torch.backends.mps.is_built", "torch.mps.is_available")
def _has_mps(it: Interpreter, _given: Arguments) -> Value:
    reading = reading_of(it)
    not_on_a_mac = reading.runs_here or reading.launch.scheduler or reading.plain
    systems = ("linux", "windows", None) if reading.plain else ("linux", "windows")
    return maybe(False if not_on_a_mac and reading.environment.machine.os in systems else None)


@MODELS.add("torch.cuda.set_device")
def _set_device(it: Interpreter, given: Arguments) -> Value:
    _moves(it, "torch.cuda.set_device", given)
    return None


def _refuse_unknown_device(it: Interpreter, name: Value) -> None:
    if it.libraries and isinstance(name, str) and _NO_DEVICE.fullmatch(name):
        it.inputs.not_among(name, ["cpu", "cuda", "cuda:0"])
        it.fail("RuntimeError", f"Invalid device string: {name!r}", sure=True)


@MODELS.add("torch.device")
def _device(it: Interpreter, given: Arguments) -> Value:
    name = given.get(0, "type")
    _refuse_unknown_device(it, name)
    return (
        Instance(kind="torch.device", attributes={"type": name.partition(":")[0]}) if isinstance(name, str) else UNKNOWN
    )


@MODELS.add(f"{_MODULE}.to", f"{_PRETRAINED}.to")
def _to(it: Interpreter, given: Arguments) -> Value:
    _refuse_unknown_device(it, given.get(1, "device"))
    _moves(it, "?.to", given)
    return given.args[0] if given.args else UNKNOWN


@MODELS.add(f"{_MODULE}.cuda", f"{_PRETRAINED}.cuda")
def _cuda(it: Interpreter, given: Arguments) -> Value:
    _moves(it, "?.cuda", given)
    return given.args[0] if given.args else UNKNOWN


@MODELS.add(f"{_MODULE}.__setattr__")
def _set(it: Interpreter, given: Arguments) -> None:
    """The real one sorts parameters, buffers and submodules into dicts, from which `__getattr__` serves them."""
    module = given.get(0)
    for name in ("_parameters", "_buffers", "_modules"):
        it.heap.forget(getattr(module, "attributes", {}).get(name))
    name, value = given.get(1), given.get(2)
    for item in (module, value):
        if is_of_project(item) and type(value) is Instance:
            it.heap.lose(item)  # `modules()` and `apply()` reach it
    set_attribute(it, module, name, value, plainly=True)


@MODELS.add(f"{_MODULE}.__call__", f"{_MODULE}._wrapped_call_impl")
def _call(it: Interpreter, given: Arguments) -> Value:
    """Tensors are not followed, but the project's `forward` may change its module."""
    forward = it.special(given.get(0), "forward")
    if type(forward) is Bound and is_own(forward):
        unread.call(it, forward.function, Arguments(forward.args))
    return UNKNOWN


@MODELS.add(f"{_MODULE}.train")
def _train(it: Interpreter, given: Arguments) -> Value:
    modules = [given.get(0)]
    for module in modules:
        if type(module) is Instance and "training" in module.attributes:
            module.attributes["training"] = UNKNOWN
            modules += [item for item in module.attributes.values() if type(item) is Instance and item not in modules]
    return given.get(0)


# A hook is called later, by code that is not followed.
_HOOKS = ("forward", "forward_pre", "backward", "full_backward")
for _name in (f"{_MODULE}.register_{kind}_hook" for kind in _HOOKS):
    MODELS[_name] = lambda *_: NotImplemented


MODELS.update({f"torch.{name}": lambda *_: NotImplemented for name in _DTYPES})  # a modelled name equals no other
# Tensors are not followed, so neither is the code that fills them.
_FILLING = "constant_ kaiming_normal_ kaiming_uniform_ normal_ ones_ uniform_ xavier_uniform_ zeros_"
MODELS.update({f"torch.nn.init.{name}": lambda *_: UNKNOWN for name in _FILLING.split()})
MODELS[f"{_MODULE}.__getattr__"] = lambda *_: UNKNOWN
