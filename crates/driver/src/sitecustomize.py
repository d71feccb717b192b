"""Written by `ptxc simulate`. Prepares each frontend for the simulated GPU when it is imported."""

import importlib.machinery
import importlib.util
import os
import sys

if importlib.util.find_spec("ptxc"):
    import ptxc.simulator

    ptxc.simulator._install_on_import(os.environ["PTXC_SIMULATOR_COMPILER"] == "ptxc")

_others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
if _hidden := importlib.machinery.PathFinder.find_spec("sitecustomize", _others):
    _hidden.loader.exec_module(importlib.util.module_from_spec(_hidden))
