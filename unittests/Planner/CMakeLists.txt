gpuprim_add_unittest(PlannerTests
  PlanTest.cpp
  RandomPlanTest.cpp
  Simulator.cpp
  LINK GPUPrimPlanner)
