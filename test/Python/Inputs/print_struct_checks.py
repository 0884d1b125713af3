"""Prints C that compiles only if the package's structs match the headers."""

import ctypes
import re

from gpuprim import _structs

print('#include "gpuprim-c/Compiler.h"\n#include "gpuprim-c/Runtime.h"')
for name, struct in vars(_structs).items():
    if hasattr(struct, "_fields_") and name != "Sized":
        c_name = "gpuprim" + re.sub("[A-Z]", r"_\g<0>", name).lower()
        print(f'_Static_assert(sizeof({c_name}) == {ctypes.sizeof(struct)}, "");')
        for member, _ in struct._fields_:
            offset = getattr(struct, member).offset
            print(f'_Static_assert(offsetof({c_name}, {member}) == {offset}, "");')
