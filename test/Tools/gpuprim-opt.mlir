// RUN: gpuprim-opt %s --gpuprim-pipeline='target=xe-hpc' | gpuprim-opt | FileCheck %s
// RUN: gpuprim-opt %s --canonicalize --cse --gpuprim-pipeline='target=sm_90 format=spirv' \
// RUN:   | FileCheck %s
// RUN: not gpuprim-opt %s --gpuprim-pipeline='target=xe9' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not gpuprim-opt %s --gpuprim-import='target=xe9' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not gpuprim-opt %s --gpuprim-pipeline='target=xe2 format=ptx' 2>&1 | FileCheck %s --check-prefix=FORMAT
// RUN: not gpuprim-opt %s --pass-pipeline='builtin.module(func.func(gpuprim-pipeline{target=xe2}))' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NESTED
// RUN: sed -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' %s | gpuprim-opt -o %t
// RUN: gpuprim-opt %s | diff - %t
// RUN: gpuprim-opt --show-dialects | grep gpuprim

// UNKNOWN: {{^}}gpuprim-opt: error: unknown target 'xe9'; the targets are gen9,
// FORMAT: target 'xe2' takes spirv, not ptx
// NESTED: gpuprim-pipeline runs on builtin.module, not on func.func

// CHECK: gpu.binary @[[BINARY:[^ ]*]]
// CHECK: gpu.launch_func async [%{{.*}}] @[[BINARY]]::
func.func @transpose(%x: tensor<64x96xf32>) -> tensor<64x96xf32, #gpuprim.layout<ba>> {
  %r = gpuprim.reorder %x : tensor<64x96xf32> -> tensor<64x96xf32, #gpuprim.layout<ba>>
  return %r : tensor<64x96xf32, #gpuprim.layout<ba>>
}
