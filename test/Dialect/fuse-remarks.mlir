// RUN: gpuprim-opt %s --allow-unregistered-dialect --gpuprim-decompose --gpuprim-import=target=xe2 \
// RUN:   --gpuprim-fuse=remarks=true --verify-diagnostics -o %t
// RUN: grep -v '//' %s | gpuprim-opt --allow-unregistered-dialect --gpuprim-decompose \
// RUN:   --gpuprim-import=target=xe2 --gpuprim-fuse -o %t 2>&1 | count 0

!t = tensor<512x512xf32>
!columns = tensor<512x512xf32, #gpuprim.layout<ba>>

func.func @host_between(%x: !t, %y: !t) -> !t {
  // expected-remark @+1 {{not fused with a reader: another use needs it stored, and an op that gpuprim does not take runs between them}}
  %0 = arith.addf %x, %y : !t
  %1 = "host.op"(%0) : (!t) -> !t
  // expected-note @+1 {{the reader}}
  %2 = arith.mulf %0, %1 : !t
  return %2 : !t
}

func.func @other_layout(%x: !t, %y: !t) -> (!t, !columns) {
  // expected-remark @+1 {{another use needs it stored, and their results differ in shape or layout}}
  %0 = arith.addf %x, %y : !t
  // expected-note @+1 {{the reader}}
  %1 = gpuprim.reorder %0 : !t -> !columns
  return %0, %1 : !t, !columns
}

func.func @merged_needs_no_remark(%x: !t) -> (!t, !t) {
  %0 = math.exp %x : !t
  %1 = math.absf %0 : !t
  return %0, %1 : !t, !t
}
