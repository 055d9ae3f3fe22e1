"""Move a build's code in memory, by padding that never runs.

The same source gives the same binary, and where its loops happen to lie is worth several percent.
"""

import random
import string

MARK = b"tunerpadding"

_LINE, _STEP = 64, 16  # a cache line, and what compilers align a function to
_COUNTS = string.ascii_letters.replace("A", "")  # of whole lines, by the distance from "A"
OFFSETS = _LINE // _STEP  # that consecutive layouts take in turn
_NOT_HOST = (
    "__ASSEMBLER__",
    "__CUDA_ARCH__",
    "__HIP_DEVICE_COMPILE__",
    "__SYCL_DEVICE_ONLY__",
    "__OPENCL_VERSION__",
    "__CCE_AICORE__",
    "__NVPTX__",
    "__AMDGCN__",
    "__bpf__",
)


def padding(layout: int) -> bytes:
    """The text to append to a unit. Four layouts in a row give a cache line's four offsets.

    Scripts read sources too, so it has no digit, no `=`, no `define` and two words a line at most.
    """
    draw, offset = random.Random(layout), _STEP * (1 + layout % OFFSETS)
    # The linker puts the first of these first, so the code of other units moves too. Only
    # unaligned code sees the odd bytes of the others.
    sizes = {".text.unlikely": offset}
    sizes |= {section: offset - draw.randrange(_STEP) for section in (".text.startup", ".text")}
    pads = [(section, size, draw.choice(_COUNTS)) for section, size in sizes.items()]
    lines = [
        "#ifdef __GNUC__",
        "#ifdef __ELF__",
        *(f"#ifndef {name}" for name in _NOT_HOST),
        "#ifdef __clang__",
        *(_pad(*pad) for pad in pads),
        "#else",
        # GCC may emit these after the functions. Its assembler puts subsection -1 before them.
        *(_pad(*pad, ".subsection '@'-'A'") for pad in pads),
        *["#endif"] * (len(_NOT_HOST) + 3),
    ]
    return "\n".join(["", "", *lines, ""]).encode()


def label(layout: int) -> bytes:
    """A comment for a file that cannot take padding, so that no cache serves two layouts alike."""
    letters = "".join(string.ascii_lowercase[int(digit)] for digit in str(layout))
    return f"\n/*layout_{letters}*/\n".encode()


def _pad(section: str, offset: int, lines: str, *placing: str) -> str:
    """It starts a cache line, so that the offset holds however many units are padded."""
    directives = (
        f'.pushsection {section},"ax",%progbits',
        *placing,
        f".balign '{chr(_LINE)}'",
        f".rept '{lines}'-'A'",
        f'.ascii "{MARK.decode():x<{_LINE}}"',
        ".endr",
        f'.ascii "{"x" * offset}"',
        ".popsection",
        # `--gc-sections` keeps what `.fini` refers to. Old assemblers have no flag for that.
        '.pushsection .fini,"ax",%progbits',
        f".reloc .,BFD_RELOC_NONE,{section}",
        "nop",
        ".popsection",
    )
    text = "\\n".join(directives).replace(" ", "\\t").replace('"', '\\"')
    return f'__asm__("{text}");'
