// Appends any number of rows to a key cache of 8 heads, as fp8. The caller
// describes the free rows as a view, and the kernel writes only those.
!rows = tensor<8x?x128xf16, #gpuprim.layout<bac>>
!free = tensor<8x?x128xf8E4M3FN,
               #gpuprim.layout<abc, strides = [?, 128, 1], offset = ?>>

func.func @append(%rows: !rows, %cache: !free {gpuprim.tied = 0}) -> !free {
  %result = gpuprim.reorder %rows into(%cache) {saturate} : !rows -> !free
  return %result : !free
}
