gpuprim_add_library(GPUPrimToGPU
  DescribeProblem.cpp
  GPUPrimToGPU.cpp
  HostIndex.cpp
  Kernel.cpp
  KernelBuilder.cpp
  KernelIndex.cpp
  KernelTable.cpp
  LaneMemory.cpp
  ReductionEmitter.cpp
  StageEmitter.cpp
  SweepEmitter.cpp
  VectorBody.cpp
  MLIR
  LINK GPUPrimDialect GPUPrimPlanner
  DEPENDS GPUPrimConversionGen)
