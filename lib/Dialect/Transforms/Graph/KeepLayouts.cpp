// Lets scatters work in the layout that their table comes in and goes back to.
//
// A frontend copies a table to a plain tensor, updates that, and copies it
// back. In the table's own layout both copies cancel, and only the updated
// elements move.
#include "Steps.h"

#include "gpuprim/Dialect/Utils/FusedBuilder.h"
#include "gpuprim/Dialect/Utils/OwnOps.h"

namespace mlir::gpuprim {

namespace {

bool copiesInOrder(FusedOp op) {
  return isPlainCopy(op) && op.getMap(0).isIdentity();
}

/// `copy`'s result and each update of it. Empty if any other op sees one, or
/// none is copied to `type`.
SmallVector<Value> listVersions(FusedOp copy, RankedTensorType type) {
  SmallVector<Value> versions{copy.getResult(0)};
  bool goesBack = false;
  for (size_t next = 0; next < versions.size(); ++next) {
    for (OpOperand &use : versions[next].getUses()) {
      auto user = dyn_cast<FusedOp>(use.getOwner());
      if (!user)
        return {};
      if (user.isDpsInit(&use)) {
        OpResult updated = user.getTiedOpResult(&use);
        if (!user.getScatter(updated.getResultNumber()))
          return {};
        versions.push_back(updated);
      } else if (next > 0 && copiesInOrder(user)) {
        goesBack |= user.getIterationType() == type;
      }
    }
  }
  return goesBack ? versions : SmallVector<Value>();
}

} // namespace

void keepLayouts(Block &block) {
  for (FusedOp copy : block.getOps<FusedOp>()) {
    auto empty = copy.getOutputs()[0].getDefiningOp<tensor::EmptyOp>();
    if (!empty || empty.getType().getEncoding() || !copiesInOrder(copy))
      continue;
    RankedTensorType type = getTensorType(copy.getInputs()[0]);
    Layout layout = getLayout(type);
    if (!type.getEncoding() || type.cloneWithEncoding({}) != empty.getType() ||
        layout != Layout{.order = layout.order} || getStorageBits(type) < 8)
      continue;
    SmallVector<Value> versions = listVersions(copy, type);
    if (versions.empty())
      continue;
    OpBuilder builder(copy);
    copy.getOutputsMutable()[0].set(tensor::EmptyOp::create(
        builder, copy.getLoc(), type, empty.getDynamicSizes()));
    for (Value version : versions)
      version.setType(type);
  }
}

} // namespace mlir::gpuprim
