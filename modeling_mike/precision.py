"""Where half precision pays."""

import torch


def has_fast_bf16(device_type: str) -> bool:
    """Other hardware emulates bf16, which is slower than fp32."""
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return device_type == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
