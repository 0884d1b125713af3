gpuprim_tablegen(GPUPrimTransformsGen gpuprim/Dialect/Transforms/Passes.td
  Passes.h.inc "-gen-pass-decls -name Transforms")

gpuprim_add_library(GPUPrimTransforms
  # Passes on tensors.
  ArithmeticBuilder.cpp
  CheckLayouts.cpp
  Decompose.cpp
  DecomposeQuantize.cpp
  Fuse.cpp
  Graph/ArgumentCount.cpp
  Graph/Axes.cpp
  Graph/BodyEmitter.cpp
  Graph/CancelCopies.cpp
  Graph/ChooseLayouts.cpp
  Graph/ChooseWindows.cpp
  Graph/Clusters.cpp
  Graph/CostModel.cpp
  Graph/Dependences.cpp
  Graph/EarliestLaunches.cpp
  Graph/ExposeTrailers.cpp
  Graph/FoldKeys.cpp
  Graph/FoldSizes.cpp
  Graph/HostMemory.cpp
  Graph/InlineProducers.cpp
  Graph/InlineTables.cpp
  Graph/InvertScatters.cpp
  Graph/JoinReductions.cpp
  Graph/KeepLayouts.cpp
  Graph/LowerInsertions.cpp
  Graph/MapComposer.cpp
  Graph/MergedDomain.cpp
  Graph/OrderLaunches.cpp
  Graph/Packing.cpp
  Graph/RowCuts.cpp
  Graph/SharedDomain.cpp
  Graph/ShiftedSums.cpp
  Graph/SizeProducts.cpp
  Graph/SplitRows.cpp
  Graph/TakingUses.cpp
  Precision.cpp
  PrimitiveBuilder.cpp
  QuantizeBuilder.cpp

  # Passes on buffers.
  AssignBuffers.cpp
  Buffers/Batch.cpp
  Buffers/BytesMoved.cpp
  Buffers/Checks.cpp
  Buffers/Liveness.cpp
  Buffers/Placement.cpp
  Buffers/Resolve.cpp
  Buffers/Rewrite.cpp
  Buffers/Splats.cpp
  MLIR
  LINK GPUPrimDialect
  DEPENDS GPUPrimTransformsGen)
