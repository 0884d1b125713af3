// What the library's own sources need of the pipelines.
#pragma once

#include "gpuprim/Pipeline.h"
#include "gpuprim/Planner/Target.h"

namespace mlir::gpuprim {

struct StageOptions {
  /// The one that `common` names.
  ::gpuprim::Target target;
  PipelineOptions common;
  bool fuse = true;
  /// Whether plans also explain their messages and cache lines, which is slow.
  bool measureTraffic = false;
};

/// Compiles whole functions, to the form that `translateToBundle` takes.
void buildBundlePipeline(OpPassManager &passes, const StageOptions &options);

/// Makes `gpuprim-pipeline` available by name.
void registerPipeline();

} // namespace mlir::gpuprim
