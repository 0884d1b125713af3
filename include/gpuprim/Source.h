// Gets MLIR text or bytecode ready for MLIR's parser.
#pragma once

#include "gpuprim/Support/Result.h"

#include "llvm/Support/MemoryBuffer.h"

namespace gpuprim {

/// Copies `source` without a byte order mark, which the parser refuses. Refuses
/// text so deeply nested that the parser would overflow its stack.
Result<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::StringRef source, llvm::StringRef name);

} // namespace gpuprim
