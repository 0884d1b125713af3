// Sets up the gpuprim dialect.
#include "gpuprim/Dialect/IR/Dialect.h"

#include "gpuprim/Dialect/IR/Enums.h"

#include "mlir/Bytecode/BytecodeImplementation.h"

#include "gpuprim/Dialect/IR/Dialect.cpp.inc"
#include "gpuprim/Dialect/IR/Enums.cpp.inc"

using namespace mlir;

namespace {

/// Bytecode holds an op's attributes by position. So any change to those of a
/// public op needs a new version, and a reader for the old.
constexpr uint64_t kBytecodeVersion = 1;

/// A layout needs no encoding of its own: bytecode falls back on its text.
struct VersionedBytecode : BytecodeDialectInterface {
  explicit VersionedBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(kBytecodeVersion);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version == kBytecodeVersion)
      return std::make_unique<DialectVersion>();
    reader.emitError("the bytecode has version ")
        << version << " of the gpuprim dialect, but this release reads version "
        << kBytecodeVersion;
    return nullptr;
  }
};

} // namespace

void mlir::gpuprim::GPUPrimDialect::initialize() {
  addInterfaces<VersionedBytecode>();
  registerAttributes();
  registerPrimitiveOps();
  registerFusedOps();
  registerHostOps();
  registerKernelOps();
}
