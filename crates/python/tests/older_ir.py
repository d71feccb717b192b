"""XLA's IR in the spelling of LLVM 22."""

import re
import struct

# A floating-point type, or a literal as LLVM 23 spells it.
TOKEN = re.compile(
    r"\b(half|bfloat|float|double)\b|(?<=[ (<])"
    r"(f0x[0-9A-F]+|[-+](?:inf|qnan|nan\(0x([0-9A-F]+)\))|-?\d+\.\d+(?:e[-+]?\d+)?)(?=[,)> \n])"
)


def for_llvm_22(ir):
    """Only floating-point literals differ."""
    kind = None

    def respell(match):
        nonlocal kind
        kind = match[1] or kind
        if match[1] or not kind:
            return match[0]
        code = {"half": ">e", "double": ">d"}.get(kind, ">f")
        if match[2].startswith("f0x"):
            bits = bytes.fromhex(match[2][3:])
        else:
            bits = struct.pack(code, float(re.sub(r"q?nan.*", "nan", match[2])))
            if kind == "bfloat":
                bits = ((int.from_bytes(bits) + 0x8000) >> 16).to_bytes(2)
            if payload := match[3]:
                bits = (int.from_bytes(bits) | int(payload, 16)).to_bytes(len(bits))
        if kind in ("half", "bfloat"):
            return ("0xH" if kind == "half" else "0xR") + bits.hex().upper()
        return "0x" + struct.pack(">d", *struct.unpack(code, bits)).hex().upper()

    return TOKEN.sub(respell, ir)
