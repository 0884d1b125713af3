"""Prints a module that sums many dynamic tensors, or strided memrefs."""

import sys

count, kind = int(sys.argv[1]), sys.argv[2]
strided = kind == "memrefs"
given = "!m {gpuprim.on_device}" if strided else "!t"
print("!t = tensor<?x?x?x?xi32>")
print("!m = memref<?x?x?x?xi32, strided<[?, ?, ?, ?], offset: ?>>")
print("func.func private @printMemrefI32(tensor<*xi32>)")
print(f"func.func @sum({', '.join(f'%a{n}: {given}' for n in range(count))}) -> !t {{")
total = None
for n in range(count):
    term = f"%x{n}" if strided else f"%a{n}"
    if strided:
        print(f"{term} = bufferization.to_tensor %a{n} restrict : !m to !t")
    if total:
        print(f"%s{n} = arith.addi {total}, {term} : !t")
    total = f"%s{n}" if total else term
print(f"return {total} : !t\n}}")

argument, name = ("!m", "%view") if strided else ("!t", "%x")
print(f"""
func.func @main() {{
  %values = arith.constant dense<[[[[1, 2, 3]]]]> : tensor<1x1x1x3xi32>
  %x = tensor.cast %values : tensor<1x1x1x3xi32> to !t
  %m = gpu.alloc host_shared () : memref<1x1x1x3xi32>
  bufferization.materialize_in_destination %values in writable %m
      : (tensor<1x1x1x3xi32>, memref<1x1x1x3xi32>) -> ()
  %view = memref.cast %m : memref<1x1x1x3xi32> to !m
  %sum = call @sum({", ".join([name] * count)})
      : ({", ".join([argument] * count)}) -> !t
  %any = tensor.cast %sum : !t to tensor<*xi32>
  call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
  return
}}""")
