// The stages of `gpuprim-pipeline`, for compilers that embed some or all of it.
#pragma once

#include "gpuprim/Planner/Target.h"

#include <string>

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlir::gpuprim {

/// Each stage runs on a `builtin.module`, after the one above it.
struct PipelineOptions {
  ::gpuprim::Target target;
  /// "spirv" or "ptx". Empty is the target's own format.
  std::string format;
  /// Which of the planner's plans to take; 0 is the one it rates best.
  int candidate = 0;
  bool fuse = true;
  /// Whether plans also explain their messages and cache lines, which is slow.
  bool measureTraffic = false;
};

/// Primitives on tensors become `gpuprim.fused` ops.
void buildFusionStage(OpPassManager &passes, const PipelineOptions &options);

/// Tensors get buffers, and fused ops become launches of `gpu.func`s.
void buildKernelStage(OpPassManager &passes, const PipelineOptions &options);

/// Each kernel becomes a `gpu.binary` of SPIR-V or PTX.
void buildBinaryStage(OpPassManager &passes, const PipelineOptions &options);

/// All three stages.
void buildPipeline(OpPassManager &passes, const PipelineOptions &options);

/// Makes `gpuprim-pipeline` available by name.
void registerPipeline();

} // namespace mlir::gpuprim
