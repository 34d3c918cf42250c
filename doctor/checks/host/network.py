"""The port and the interfaces through which the run's processes meet."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.model import UNKNOWN, Finding
from ...environment.live import usage
from ..facts import Facts, named
from ..facts.code import calls
from ..facts.values import Evidence, Fact, stated, whole
from .wording import finding, value_of

_DEFAULT_PORT = Fact(29500, (Evidence("port 29500 by default"),))


def backends(facts: Facts) -> dict[str, Fact]:
    """Returns the backends with which the script is seen to join a process group, each with that call."""
    found = {}
    for call in facts.run.code.calls:
        if call.callee == "torch.distributed.init_process_group":
            name = call.args[0] if call.args else getattr(call.keywords.get("backend"), "value", None)
            if isinstance(name, str):
                found[name.lower()] = Fact(
                    name, (Evidence(f"init_process_group({name!r})", call.location, call.certain),)
                )
    stated_for_trainer = facts.setting("hf.ddp_backend")
    return (
        {**found, stated_for_trainer.value: stated_for_trainer} if isinstance(stated_for_trainer.value, str) else found
    )


def taken_port(facts: Facts) -> Iterator[Finding]:
    """Only a static rendezvous needs its port for itself. accelerate picks another, and c10d joins whoever listens."""
    launch, options = facts.run.launch, facts.run.launch.options
    if launch.launcher not in ("torchrun", "torch.distributed.launch", "deepspeed") or launch.prepared:
        return
    others = {"standalone", "rdzv_endpoint", "rdzv_backend", "hostfile"} & options.keys()
    if (
        others
        or getattr(options.get("node_rank"), "value", 0) != 0
        or "TORCHELASTIC_RUN_ID" in facts.environment.variables
    ):
        return
    port = whole(stated(options["master_port"])) if "master_port" in options else _DEFAULT_PORT
    if isinstance(port.value, int) and usage.is_listened_on(port.value):
        # Newer releases of torchrun take a free port when they are given none for a single node.
        certain = "master_port" in options and not launch.conditional and launch.program is None
        yield finding("port-in-use", port, f"another process listens on port {port.value}", certain=certain)


def absent_interfaces(facts: Facts) -> Iterator[Finding]:
    present, used = usage.interfaces(), backends(facts)
    world = value_of("run.world_size", facts)
    for backend in ("gloo", "nccl") if present else ():
        fact = facts.variable(f"{backend.upper()}_SOCKET_IFNAME")
        if not isinstance(fact.value, str) or not fact.value or fact.value.startswith("^"):
            continue
        names = fact.value.lstrip("=").split(",")
        if backend == "gloo":  # it needs each, by its whole name; NCCL needs any, by the start of its name
            absent = not {*names} <= {*present}
        else:
            fits = str.__eq__ if fact.value.startswith("=") else str.startswith
            absent = not any(fits(interface, name.partition(":")[0]) for interface in present for name in names)
        several = world is not UNKNOWN and world != 1 and not used and value_of("run.wants_gpu", facts) is not False
        if absent and (backend in used or (several and backend == "nccl" and facts.environment.machine.accelerators)):
            joined = Fact(None, (*fact.evidence, *(used[backend].evidence if backend in used else ())))
            yield finding("interface-not-found", joined, f"this machine has {', '.join(present[:10])}")


def low_limits(facts: Facts) -> Iterator[Finding]:
    """A job script may raise its own, so only a typed launch is judged."""
    if facts.run.launch.location or any(call.callee == "resource.setrlimit" for call in facts.run.code.calls):
        return
    files, workers = usage.soft_limit("RLIMIT_NOFILE"), facts.setting("hf.dataloader_num_workers")
    loaders = calls(facts, Fact("torch.utils.data.DataLoader"))
    counts = [workers.value, *(getattr(call.keywords.get("num_workers"), "value", 0) for call in facts.run.code.calls)]
    if files is not None and files < 1024 and any(isinstance(count, int) and count > 0 for count in counts):
        why = "Each batch that a worker hands over takes an open file."
        yield finding(
            "limit-too-low",
            workers if isinstance(workers.value, int) and workers.value else loaders,
            f"ulimit -n is {files}",
            reason=why,
            option="-n 65536",
        )
    locked, nodes = usage.soft_limit("RLIMIT_MEMLOCK"), named("run.nodes", facts)
    over_infiniband = usage.has_infiniband() and facts.variable("NCCL_IB_DISABLE").value != "1"
    if (
        locked is not None
        and locked <= 64 * 2**20
        and over_infiniband
        and nodes
        and isinstance(nodes.value, int)
        and nodes.value > 1
    ):
        why = "NCCL locks the memory that it sends over InfiniBand."
        yield finding("limit-too-low", nodes, f"ulimit -l is {locked // 1024} KiB", reason=why, option="-l unlimited")
