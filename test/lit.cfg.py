"""Configures lit. The build's lit.site.cfg.py sets the paths, then loads this."""

import os
import re
from typing import TYPE_CHECKING, Any

import lit.formats

if TYPE_CHECKING:
    # lit defines this before it runs the file.
    config: Any = None

config.name = "gpuprim"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)

config.environment["PATH"] = os.pathsep.join(
    [config.gpuprim_tools_dir, config.llvm_tools_dir, config.environment["PATH"]]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment.update(setting.split("=") for setting in config.test_environment)
# These locate the OpenCL runtime and configure the sanitizers.
PASSED = re.compile(
    "HOME|GPUPRIM_.*|OCL_ICD_.*|XDG_.*"
    "|.*SAN_OPTIONS|LD_PRELOAD|CC|CXX|LDFLAGS|NEOReadDebugKeys|DisableDeepBind"
)
for name, value in os.environ.items():
    if PASSED.fullmatch(name):
        config.environment[name] = value

config.substitutions.append(("%python", config.python))
config.substitutions.append(("%{cmake}", config.cmake))
config.substitutions.append(("%{mlir-include}", config.mlir_include_dir))
config.substitutions.append(("%{source}", os.path.dirname(config.test_source_root)))
config.substitutions.append(("%{build}", config.gpuprim_build_dir))
test_driver = os.path.join(
    config.gpuprim_build_dir, "unittests", "libGPUPrimTestDriver.so"
)
config.substitutions.append(
    ("%{test-driver}", f"env ZE_ENABLE_ALT_DRIVERS={test_driver}")
)
