"""The run's model against its settings: LoRA's targets, FSDP's layer classes, and a chat template for chat data."""

from __future__ import annotations

import difflib
import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...core import looks
from ...core.model import Finding, Remedy
from ...core.optional_files import read_optional_text
from ...core.versions import Match, parse_range
from ...languages.python.index.installed import Installed
from ...run.artifacts.model import ModelFolder
from ..facts.values import Fact
from ..rules.apply import phrases
from . import data
from .opening import Opening

_HEADS = ("classifier", "lm_head", "qa_outputs", "score")  # tied or new, so not among the weights
_WRAPPED = (
    "hf.fsdp_transformer_layer_cls_to_wrap",
    "hf.fsdp_config.transformer_layer_cls_to_wrap",
    "hf.fsdp_config.fsdp_transformer_layer_cls_to_wrap",
)
_WRAPPED_BY_ACCELERATE = "accelerate.fsdp_config.fsdp_transformer_layer_cls_to_wrap"


def check(
    opening: Opening, model: ModelFolder, tree: Installed | None, openings: Sequence[Opening]
) -> Iterator[Finding]:
    # The run may put the model inside, or beside, modules of its own.
    if not any("torch.nn.Module" in cls.bases or "?" in cls.bases for cls in opening.facts.run.code.classes):
        code = _code_of(model, tree)
        yield from _lora_targets(opening, model, code)
        yield from _wrapped_classes(opening, code)
    yield from _chat_template(opening, model, openings)


def _code_of(model: ModelFolder, tree: Installed | None) -> str:
    """Returns the source of the model's classes, or nothing unless all of it is found."""
    texts: list[str] = []
    for kind in model.model_types() if tree and "auto_map" not in model.config else ():
        assert tree
        names = (kind.replace("-", "_"), re.sub(r"_(text|vision|audio)(_model)?$", "", kind))
        found = next(
            filter(None, (tree.find(f"transformers.models.{name}") for name in names if name.isidentifier())), None
        )
        paths = (
            [
                path
                for folder in found.folders
                for path in looks.matching(os.path.join(glob.escape(folder), "modeling_*.py"))
            ]
            if found
            else []
        )
        if not paths:
            return ""
        texts += map(read_optional_text, paths)
    return "\n".join(texts)


def _names(fact: Fact) -> list[str]:
    items = fact.value.split(",") if isinstance(fact.value, str) else fact.value
    return (
        [item.strip() for item in items]
        if isinstance(items, list) and all(isinstance(item, str) for item in items)
        else []
    )


def _lacks(opening: Opening, fact: Fact, what: str, name: str, choices: Sequence[str], certain: bool) -> Finding:
    certain = certain and all(item.certain for item in fact.evidence)
    finding = opening.finding("model-lacks-module", *phrases(fact.evidence), certain=certain, what=what)
    near = difflib.get_close_matches(name, choices, n=8, cutoff=0)
    remedies = (Remedy(f"Name what it has, such as {', '.join(near)}."),) if near else finding.remedies
    places = (*(item.location for item in fact.evidence if item.location), *finding.locations)
    return replace(finding, remedies=remedies, locations=places, subject=what)


def _lora_targets(opening: Opening, model: ModelFolder, code: str) -> Iterator[Finding]:
    """peft takes a list if any of its names ends a module's name. A single text is a pattern, and is not judged."""
    facts = opening.facts
    fact = facts.setting("lora.target_modules")
    targets = [name.rpartition(".")[2] for name in _names(fact)] if isinstance(fact.value, list) else []
    if not targets or not model.weights.whole or facts.setting("lora.target_parameters").value is not None:
        return
    if any(item.name.endswith(".target_modules") for item in facts.run.code.assignments) or "all-linear" in targets:
        return
    parts = {part for name in model.weights.tensors for part in name.split(".")}
    parts |= {item.name.rpartition(".")[2] for item in facts.run.code.assignments}  # the script may add a module
    parts |= {str(call.args[0]) for call in facts.calls.matching(["**.add_module"]) if call.args}
    if not any(name in parts or name in _HEADS or re.search(rf"self\.{re.escape(name)}\b", code) for name in targets):
        layers = {name.split(".")[-2] for name, item in model.weights.tensors.items() if "." in name and item.shape[1:]}
        yield _lacks(
            opening, fact, "LoRA's target_modules", targets[0], sorted(layers), bool(code) and facts.run.code.complete
        )


def _wrapped_classes(opening: Opening, code: str) -> Iterator[Finding]:
    facts, classes = opening.facts, re.findall(r"(?m)^class (\w+)", code)
    by_trainer = facts.setting("hf.fsdp").value
    policy = facts.setting("accelerate.fsdp_config.fsdp_auto_wrap_policy").value
    settings = list(_WRAPPED) if isinstance(by_trainer, list) and "auto_wrap" in by_trainer else []
    if facts.setting("accelerate.distributed_type").value == "FSDP" and policy == "TRANSFORMER_BASED_WRAP":
        settings.append(_WRAPPED_BY_ACCELERATE)
    for fact in map(facts.setting, settings) if classes else ():
        # A name without "Layer" or "Block" may be one of torch's or peft's.
        absent = [
            name
            for name in _names(fact)
            if re.search("Layer$|Block$", name) and not re.search(rf"\b{re.escape(name)}\b", code)
        ]
        if absent:
            layers = [name for name in classes if name.endswith(("Layer", "Block"))]
            yield _lacks(
                opening, fact, "the class for FSDP to wrap", absent[0], layers, len(absent) == len(_names(fact))
            )


def _chat_template(opening: Opening, model: ModelFolder, openings: Sequence[Opening]) -> Iterator[Finding]:
    facts = opening.facts
    others = [other for other in openings if other.use.kind == "tokenizer" and other.use.path != opening.use.path]
    if others or not model.tokenizer_config or model.has_chat_template or opening.is_hub_id:
        return
    code = facts.run.code
    names = [*(item.name for item in code.assignments), *(item.callee for item in code.calls)]
    keywords = [name for call in code.calls for name, item in call.keywords.items() if item.value is not None]
    if any("chat_template" in name or "chat_format" in name for name in (*names, *keywords)):
        return
    release = facts.release("transformers")
    for other in openings:
        found = data.given_to_trainer(other) if other.use.kind == "data" else None
        if (
            found
            and found.trainer == "SFTTrainer"
            and {"messages", "conversations"} & {*found.columns}
            and "input_ids" not in found.columns
        ):
            # Before 4.44 a tokenizer without a template fell back on that of its class.
            certain = found.certain and parse_range(">=4.44.0").match(release) is Match.YES
            yield opening.finding("model-lacks-chat-template", f"{found.file} holds conversations", certain=certain)
