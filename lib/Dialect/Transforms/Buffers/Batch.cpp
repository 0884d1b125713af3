// The storages that the steps of one launch read and write.
#include "Batch.h"

using namespace mlir;
using namespace mlir::gpuprim;

/// More than one kernel has arguments for. It bounds the pairs to compare.
constexpr size_t maxWindows = 256;

bool Batch::mayWrite(Storage storage, const Window *window) const {
  if (isRead(storage))
    return false;
  auto found = written.find(storage);
  if (found == written.end())
    return true;
  ArrayRef<const Window *> earlier = found->second;
  if (!window || !earlier.front() || earlier.size() == maxWindows ||
      !window->continues(*earlier.back()))
    return false;
  auto formRow = [&](size_t dim) {
    return earlier.back()->isFollowedBy(*window, dim) &&
           llvm::all_of(llvm::zip(earlier, earlier.drop_front()),
                        [&](auto pair) {
                          auto [first, second] = pair;
                          return first->isFollowedBy(*second, dim);
                        });
  };
  return llvm::any_of(llvm::seq(window->getRank()), formRow) ||
         llvm::all_of(earlier, [&](const Window *each) {
           return window->isApartFrom(*each);
         });
}
