// Counts what one tensor adds to a kernel's arguments.
#include "ArgumentCount.h"

#include "gpuprim/Dialect/IR/TensorTypes.h"

#include "mlir/IR/AffineMap.h"

namespace mlir::gpuprim {

void ArgumentCount::add(Type tensor, AffineMap map) {
  auto type = cast<RankedTensorType>(tensor);
  ++count;
  if ((map && !map.isIdentity()) || sizedLikeIteration.insert(type).second)
    count += type.getNumDynamicDims();
  // The two more are for the offset and the buffer's end.
  if (Layout layout = getLayout(type); layout.isDynamic())
    count += llvm::count(layout.strides, ::gpuprim::kDynamic) + 2;
}

} // namespace mlir::gpuprim
