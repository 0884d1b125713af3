// RUN: gpuprim-opt %s | gpuprim-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @aliases_print_as_letters
// CHECK-SAME: #gpuprim.layout<aBcd16b>
// CHECK-SAME: #gpuprim.layout<ABcd4b16a4b>
// CHECK-SAME: #gpuprim.layout<abdec>
func.func private @aliases_print_as_letters(
    tensor<8x67x5x5xf16, #gpuprim.layout<nChw16c>>,
    tensor<20x8x3x3xi8, #gpuprim.layout<OIhw4i16o4i>>,
    tensor<1x2x3x4x5xf32, #gpuprim.layout<ldgoi>>)

// CHECK-LABEL: @strides_offsets_and_trailers
// CHECK-SAME: #gpuprim.layout<ab, strides = [40, 2]>
// CHECK-SAME: #gpuprim.layout<aBcd16b, strides = [?, 144, 48, 16], offset = ?>
// CHECK-SAME: #gpuprim.layout<ab, offset = 0>
// CHECK-SAME: #gpuprim.layout<ba, compensation = [s8s8 : 1, zero_point : 1]>
func.func private @strides_offsets_and_trailers(
    tensor<3x17xf32, #gpuprim.layout<ab, strides = [40, 2]>>,
    tensor<?x19x3x3xf32, #gpuprim.layout<aBcd16b, strides = [?, 144, 48, 16], offset = ?>>,
    tensor<3x4xui4, #gpuprim.layout<ab, offset = 0>>,
    tensor<20x8xi8, #gpuprim.layout<io, compensation = [s8s8 : 1, zero_point : 1]>>)
