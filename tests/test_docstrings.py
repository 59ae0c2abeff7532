"""The examples in docstrings run, and every public name has one."""

import doctest
import importlib
import pkgutil

import numpy as np
import pytest

import ogive

MODULES = [name for _, name, _ in pkgutil.walk_packages(ogive.__path__, "ogive.") if "__main__" not in name]


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = [
        doctest.testmod(importlib.import_module(name), extraglobs={"ogive": ogive, "np": np}) for name in MODULES
    ]
    assert sum(result.attempted for result in results) > len(ogive.__all__)
    assert not any(result.failed for result in results)


@pytest.mark.parametrize("name", ogive.__all__)
def test_a_public_name_has_an_example(name):
    assert ">>>" in getattr(ogive, name).__doc__
