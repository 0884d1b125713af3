gpuprim_add_unittest(PlannerTests
  RandomPlanTest.cpp
  Simulator.cpp
  LINK GPUPrimPlanner)
