"""The compiler: the only folder that imports Numba or llvmlite.

`marks` has the decorators, and an `engine` compiles what they mark, through `pipeline` and `cache`, or runs it in the
`interpreter`. `stack`, `bits` and `simd` are the operations that Numba lacks. `errors` words its complaints.
"""

from tilecore.jit.engine import Engine
from tilecore.jit.marks import Array, Kernel, Struct, hook, jitable, kernel

__all__ = ["Array", "Engine", "Kernel", "Struct", "hook", "jitable", "kernel"]
