"""What envdoctor knows of each framework, one file for each. `FRAMEWORKS` lists them."""

from __future__ import annotations

from importlib import import_module

from .interface import Framework

_NAMES = """files argparse click typer fire documents omegaconf hydra jsonargparse pydantic subprocess rootutils
    torch torch_distributed accelerate commands transformers trl lightning deepspeed ray swift
    unsloth training_programs"""
FRAMEWORKS: tuple[Framework, ...] = tuple(import_module(f"{__name__}.{name}").FRAMEWORK for name in _NAMES.split())
