"""What two compilations of one module must agree on, whoever optimised it."""

import re


def _mnemonics(ptx):
    code = re.sub(r"//.*", "", ptx)
    return set(
        re.findall(r"(?:^|[;{])\s*(?:@!?\S+\s+)?([a-z]\w*(?:\.[\w:]+)+)\s", code, re.MULTILINE)
    )


def inexact_operations(ptx):
    """The kinds of division, root and transcendental function, each with its precision."""
    pattern = re.compile(r"(div|rcp|sqrt|rsqrt|ex2|lg2|sin|cos|tanh)\..*f\d+")
    return set(filter(pattern.match, _mnemonics(ptx)))


def flushing_operations(ptx):
    return {each for each in _mnemonics(ptx) if ".ftz" in each}


def atomics(ptx):
    """Each atomic update's ordering and scope, with PTX's defaults spelled out."""

    def pick(words, choices):
        return next((choice for choice in choices if choice in words), choices[0])

    return {
        (
            pick(words, ["relaxed", "acquire", "release", "acq_rel"]),
            pick(words, ["gpu", "cta", "cluster", "sys"]),
        )
        for words in (each.split(".") for each in _mnemonics(ptx))
        if words[0] in ("atom", "red")
    }


def header(ptx):
    return re.findall(r"^\.(?:version|target) [\w.]+", ptx, re.MULTILINE)


def kernels(ptx):
    """Each kernel's directives. An extent of 1 may be left out."""
    entries = re.findall(r"\.entry (\S+?)\([^)]*\)([^{]*)\{", re.sub(r"//.*", "", ptx))
    return {
        name: sorted(re.sub(r"(, 1)+$", "", line.strip()) for line in text.strip().splitlines())
        for name, text in entries
    }
