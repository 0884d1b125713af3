gpuprim_add_library(GPUPrimToGPU
  AllowEstimates.cpp
  Compensation.cpp
  DescribeProblem.cpp
  Emit/BodyAnalysis.cpp
  Emit/ItemEmitter.cpp
  Emit/Kernel.cpp
  Emit/KernelBuilder.cpp
  Emit/KernelIndex.cpp
  Emit/LaneMemory.cpp
  Emit/ReductionEmitter.cpp
  Emit/RowCombiner.cpp
  Emit/SizeArithmetic.cpp
  Emit/StageEmitter.cpp
  Emit/SweepEmitter.cpp
  Emit/TileEmitter.cpp
  Emit/VectorBody.cpp
  EstimateWork.cpp
  GPUPrimToGPU.cpp
  HostSymbols.cpp
  KernelTable.cpp
  Launches.cpp
  PlanCache.cpp
  TypicalSizes.cpp
  MLIR
  LINK GPUPrimPlanner GPUPrimTarget GPUPrimTransforms
  DEPENDS GPUPrimConversionGen)
