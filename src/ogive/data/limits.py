"""How large a file may be. Each limit is far above real use, and is checked before the work that it guards."""

from ogive.errors import InputError

LIMITS = {
    "bytes": 2_000_000_000,
    "bytes when unpacked": 1_000_000_000,
    "columns": 200_000,
    "cells": 1_000_000_000,
    "cells in a sheet": 50_000_000,
    "different answers": 5_000,
}


def within_limit(source: object, count: int, what: str) -> None:
    if count > LIMITS[what]:
        excess = f"{source} has {count:,} {what}, and the limit is {LIMITS[what]:,}."
        raise InputError(f"{excess} Remove what is not needed.")
