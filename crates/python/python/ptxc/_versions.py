"""The integrations reach into their frontends' internals, so each knows only some versions."""

import re


def require_known(
    frontend: str, version: str, *, oldest: tuple[int, int], newest: tuple[int, int]
) -> None:
    """Raises `RuntimeError` unless the major and minor version lie in the range."""
    if not oldest <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= newest:
        known = " to ".join(f"{major}.{minor}" for major, minor in (oldest, newest))
        raise RuntimeError(
            f"ptxc works with {frontend} {known}, and this is {version}; {frontend} is unchanged"
        )
