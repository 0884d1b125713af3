gpuprim_add_library(GPUPrimPlanner
  Access.cpp
  Cost.cpp
  Explain.cpp
  Flatten.cpp
  Footprint.cpp
  Grid.cpp
  Lanes.cpp
  Planner.cpp
  Schedule.cpp
  Search.cpp
  SlmLayout.cpp
  Space.cpp
  Staging.cpp
  Target.cpp
  Tiling.cpp
  Variants.cpp
  LINK GPUPrimLayout)
