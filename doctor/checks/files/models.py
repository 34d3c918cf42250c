"""A model, its config or its tokenizer: whether its files are there and whole, and whether transformers can load it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from ...core import looks
from ...core.model import Finding, Remedy, Unchecked
from ...core.optional_files import read_optional_text
from ...knowledge.tables import table
from ...languages.python.index.installed import Installed
from ...run.artifacts import hub
from ...run.artifacts.model import ModelFolder, has_any
from ..link.releases import Releases
from . import folders
from .opening import Opening

# With one of these, transformers looks for other files than the usual ones.
_OTHER_WEIGHTS = ("variant", "gguf_file", "from_tf", "from_flax", "state_dict", "use_safetensors")
_EMBEDDING = "model.embed_tokens.weight"


def check(opening: Opening, tree: Installed | None) -> Iterator[Finding | Unchecked]:
    model, kind = opening.model, opening.use.kind
    if model is None:
        yield from _not_here(opening)
        return
    # What a cached model lacks is fetched, unless the run is offline.
    must_be_whole = not opening.is_hub_id or _is_offline(opening)
    if kind == "tokenizer":
        if (
            must_be_whole
            and not model.has_tokenizer
            and not opening.may_be_set("gguf_file", "tokenizer_file", "vocab_file")
        ):
            yield from _incomplete(opening, model, "no file of a tokenizer")
        return
    if model.has("adapter_config.json") or opening.may_be_set("gguf_file", "config"):
        return
    if not model.has("config.json") and must_be_whole:
        yield from _incomplete(opening, model, "no config.json")
    yield from _unknown_type(opening, model, tree)
    if kind == "model":
        yield from _needs_quantiser(opening, model, tree)
    if kind == "model" and not opening.may_be_set(*_OTHER_WEIGHTS) and "transformers_weights" not in model.config:
        yield from _weights(opening, model, must_be_whole)
    yield from opening.problems(model.problems)


def _is_offline(opening: Opening) -> bool:
    return opening.option("local_files_only") is True or hub.is_offline(opening.variable)


def _not_here(opening: Opening) -> Iterator[Finding | Unchecked]:
    name = opening.use.path
    if not opening.is_hub_id:
        if not looks.exists(opening.path):
            yield from opening.absent("model")
        return
    placed = all(isinstance(opening.option(key), (str, type(None))) for key in ("revision", "cache_dir", "subfolder"))
    if _is_offline(opening) and opening.is_final and placed and not opening.variable("USE_MODELSCOPE_HUB"):
        yield opening.finding("model-not-cached", "the run is offline", command=f"hf download {shlex.quote(name)}")
    elif opening.use.certain and opening.facts.run.launch.named:
        yield from folders.check_cache(opening)
        why = f"it is not in the local Hub cache; `hf download {shlex.quote(name)} config.json` fetches its config"
        yield Unchecked(f"the model {name}", why)


def _incomplete(opening: Opening, model: ModelFolder, lacks: str) -> Iterator[Finding | Unchecked]:
    if opening.is_final:
        yield opening.finding("model-incomplete", f"{model.path} has {lacks}")
    elif opening.use.certain:
        yield Unchecked(f"the model {opening.use.path}", f"it has {lacks} here; check on the machine that trains")


def _weights(opening: Opening, model: ModelFolder, must_be_whole: bool) -> Iterator[Finding | Unchecked]:
    weights = model.weights
    others = "*" in opening.use.options and has_any(
        model.path, "*.safetensors *.gguf"
    )  # an unseen option may name them
    if not weights.files and must_be_whole and not others:
        yield from _incomplete(opening, model, "no model.safetensors, pytorch_model.bin or index of shards")
    yield from opening.problems(
        {path: item for path, item in weights.problems.items() if must_be_whole or looks.exists(path)}
    )
    stated = tuple(model.config.get(key) for key in ("vocab_size", "hidden_size"))
    found = weights.tensors.get(_EMBEDDING)
    plain = not {"text_config", "quantization_config", "auto_map"} & model.config.keys() and all(
        type(item) is int for item in stated
    )
    resized = opening.may_be_set("ignore_mismatched_sizes", "vocab_size", "hidden_size")
    if found and plain and len(found.shape) == 2 and found.shape != stated and not resized:
        shapes = f"{_EMBEDDING} is {found.shape[0]} × {found.shape[1]}", f"config.json says {stated[0]} × {stated[1]}"
        yield opening.finding("model-shapes-differ", *shapes, certain="*" not in opening.use.options)


def source_of(tree: Installed, module: str) -> str:
    found = tree.find(module)
    return read_optional_text(found.source) if found and found.source else ""


def _unknown_type(opening: Opening, model: ModelFolder, tree: Installed | None) -> Iterator[Finding]:
    kind, run = model.config.get("model_type"), opening.facts.run
    package = opening.facts.environment.packages.get("transformers")
    registers = any(call.callee.endswith(".register") for call in run.code.calls)
    by_class = "AutoModel" not in run.entries.get("model", "AutoModel")  # a named class does not look the type up
    if not package or not isinstance(kind, str) or "auto_map" in model.config or registers or by_class:
        return
    if tree:
        maps = [source_of(tree, f"transformers.models.auto.{name}") for name in ("configuration_auto", "auto_mappings")]
        unknown = any('"bert"' in text for text in maps) and not any(f'"{kind}"' in text for text in maps)
    else:
        stated = model.config.get("architectures")
        classes = (
            [f"transformers.{name}" for name in stated if isinstance(name, str)] if isinstance(stated, list) else []
        )
        unknown = bool(classes) and Releases(opening.facts.environment).lacks(classes[0], module=False) is not None
    if unknown:
        found = (f"its model_type is {kind!r}", f"transformers {package.version}")
        # Another library may register the type when it is imported.
        finding = opening.finding(
            "model-type-unknown", *found, certain=run.code.complete or run.launch.program == "trl"
        )
        made_with = model.config.get("transformers_version")
        release = re.match(r"\d{1,9}\.\d{1,9}", made_with) if isinstance(made_with, str) else None
        newer = release and opening.facts.release("transformers") and _is_newer(release[0], str(package.version))
        upgrade = [Remedy(install=(f"transformers>={release[0]}",))] if release and newer else []
        yield replace(finding, packages=("transformers",), remedies=(*upgrade, *finding.remedies))


def _is_newer(one: str, other: str) -> bool:
    return [int(part) for part in re.findall(r"\d+", one)[:2]] > [int(part) for part in re.findall(r"\d+", other)[:2]]


def _needs_quantiser(opening: Opening, model: ModelFolder, tree: Installed | None) -> Iterator[Finding]:
    stated = model.config.get("quantization_config")
    method = stated.get("quant_method") if isinstance(stated, dict) else None
    if not isinstance(method, str):
        return
    environment = opening.facts.environment
    wanted = [names.split("|") for names in table("files")["model"]["quantisers"].get(method, ())]
    missing = [names[0] for names in wanted if all(environment.installed(name) is False for name in names)]
    if missing:
        finding = opening.finding(
            "model-needs-package", f"it is quantised with {method}", packages=" and ".join(missing)
        )
        yield replace(finding, packages=tuple(missing))
    if method != "bitsandbytes" and opening.bits:
        # Older releases only warn, and use the model's own method.
        refuses = tree is not None and "The model is quantized with" in source_of(tree, "transformers.quantizers.auto")
        yield opening.finding("model-quantised-twice", f"it is quantised with {method}", certain=refuses)
