gpuprim_add_unittest(LayoutTests IndexExprTest.cpp LayoutTest.cpp LINK GPUPrimLayout)
