"""Where torch runs, and the quickest exact matrix multiplication there."""

import os
import platform
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from auditkit.errors import refusing

# torch sends float32 products to MKL, which is several times slower than oneDNN on AMD processors.
_HAS_ONEDNN = (
    platform.machine().lower() in {"x86_64", "amd64"}
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)
# oneDNN, and torch's layer around it, each keep a kernel for the last 1,024 shapes. Batches of texts rarely have the
# same shape twice, so that takes hundreds of megabytes for nothing. Both read these at their first product.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")


def choose_device(name: str) -> torch.device:
    """The named device; `auto` is CUDA or MPS where present, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    with refusing(f"The device {name!r} cannot be used"):
        return torch.zeros(1, device=name).device


def within_memory(compute: Callable[[], Any], rows: int) -> Any:
    """Returns the result for a batch of so many rows, or None if memory ran out and a smaller batch is possible."""
    try:
        return compute()
    except RuntimeError as error:
        # Only CUDA has an exception for it. The allocators of MPS and of the CPU raise a plain RuntimeError.
        signs = ("MPS backend out of memory", "Invalid buffer size", "DefaultCPUAllocator")
        if rows == 1 or not (isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)):
            raise
        # The caller tries again outside this handler, whose traceback keeps the failed batch's tensors alive.
        return None


def linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    """`functional.linear` for inference, in full float32."""
    if _HAS_ONEDNN and inputs.is_cpu and inputs.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)
