// LLVM's back end has no predicated store, so this writes one in assembly.
#include "PredicatedStores.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::gpuprim {

static uint64_t getBytes(Value value) {
  return DataLayout().getTypeSize(value.getType()).getFixedValue();
}

SmallVector<StoreOp> findStoresAwaitingLoads(Operation *kernel) {
  SmallVector<StoreOp> stores;
  DenseSet<Value> loaded;
  kernel->walk([&](Operation *op) {
    auto isLoaded = [&](Value value) { return loaded.contains(value); };
    if (!isa<LoadOp>(op) && llvm::none_of(op->getOperands(), isLoaded))
      return;
    loaded.insert_range(op->getResults());
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!branch || branch.elseBlock() ||
        !llvm::hasSingleElement(branch.thenBlock()->without_terminator()))
      return;
    auto store = dyn_cast<StoreOp>(branch.thenBlock()->front());
    if (store && getBytes(store.getValue()) <=
                     std::min<uint64_t>(store.getAlignment(), 16))
      stores.push_back(store);
  });
  return stores;
}

void createPredicatedStore(ImplicitLocOpBuilder &builder, Value condition,
                           Value value, Value address) {
  uint64_t bytes = getBytes(value);
  uint64_t bits = std::min<uint64_t>(8 * bytes, 32);
  Type part = builder.getIntegerType(bits);
  SmallVector<Value> operands{condition, address};
  std::string instruction = "@$0 st.global";
  std::string constraints = "b,l";
  if (bytes <= 4) {
    Value whole = LLVM::BitcastOp::create(builder, part, value);
    // There are no registers of 8 bits.
    operands.push_back(
        bytes == 1 ? LLVM::ZExtOp::create(builder, builder.getI16Type(), whole)
                   : whole);
    instruction += llvm::formatv(".b{0} [$1], $2;", bits).str();
    constraints += bytes == 4 ? ",r" : ",h";
  } else {
    auto count = static_cast<int64_t>(bytes / 4);
    Value words =
        LLVM::BitcastOp::create(builder, VectorType::get({count}, part), value);
    for (int64_t word : llvm::seq(count)) {
      operands.push_back(vector::ExtractOp::create(builder, words, word));
      constraints += ",r";
    }
    instruction += count == 2 ? ".v2.b32 [$1], {$2, $3};"
                              : ".v4.b32 [$1], {$2, $3, $4, $5};";
  }
  LLVM::InlineAsmOp::create(builder, Type(), operands, instruction,
                            constraints + ",~{memory}",
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
                            /*operand_attrs=*/nullptr);
}

} // namespace mlir::gpuprim
