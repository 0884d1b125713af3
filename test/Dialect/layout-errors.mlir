// RUN: gpuprim-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{invalid tag 'ax': 'ax' is neither an order of the letters 'ab' nor an alias}}
func.func private @unknown_tag(tensor<2x3xf32, #gpuprim.layout<ax>>)

// -----

// expected-error @below {{a capital marks a dim with blocks, but 'B' has none}}
func.func private @capital_without_block(tensor<2x3xf32, #gpuprim.layout<aB>>)

// -----

// expected-error @below {{a block's size must be positive, but is 0}}
func.func private @empty_block(tensor<2x3xf32, #gpuprim.layout<aB0b>>)

// -----

// expected-error @below {{layout abcd has rank 4, but the tensor has rank 2}}
func.func private @wrong_rank(tensor<2x3xf32, #gpuprim.layout<nchw>>)

// -----

// expected-error @below {{expected 2 strides, one for each dim, but got 1}}
func.func private @too_few_strides(tensor<2x3xf32, #gpuprim.layout<ab, strides = [1]>>)

// -----

// expected-error @below {{must not be negative, but is -3}}
func.func private @negative_stride(tensor<2x3xf32, #gpuprim.layout<ab, strides = [-3, 1]>>)

// -----

// expected-error @below {{strides overlap: dim 0 has stride 2, but the dims inside it span 3 elements}}
func.func private @overlap(tensor<2x3xf32, #gpuprim.layout<ab, strides = [2, 1]>>)

// -----

// expected-error @below {{each at most once, but got 'offset'}}
func.func private @repeated_field(tensor<2x3xf32, #gpuprim.layout<ab, offset = 1, offset = 2>>)

// -----

// expected-error @below {{rows of 4-bit elements must start on a byte, but dim 0 has the odd stride 3}}
func.func private @odd_rows(tensor<2x3xi4, #gpuprim.layout<ab>>)

// -----

// expected-error @below {{must start on a byte, but its offset is 1}}
func.func private @odd_offset(tensor<2x4xi4, #gpuprim.layout<ab, offset = 1>>)

// -----

// expected-error @below {{the tensor is too large}}
func.func private @too_large(tensor<4294967296x4294967296xf32, #gpuprim.layout<ba>>)

// -----

// expected-error @below {{a layout cannot hold elements of type 'i128'}}
func.func private @wrong_element(tensor<2x3xi128, #gpuprim.layout<ab>>)

// -----

// expected-error @below {{compensation needs i8 elements, but these are 'f32'}}
func.func private @float_compensation(tensor<2x3xf32, #gpuprim.layout<ab, compensation = [s8s8 : 1]>>)

// -----

// expected-error @below {{compensation mask 4 names a dim beyond rank 2}}
func.func private @wide_mask(tensor<2x3xi8, #gpuprim.layout<ab, compensation = [s8s8 : 4]>>)

// -----

// expected-error @below {{but s8s8 follows zero_point}}
func.func private @trailer_order(tensor<2x3xi8, #gpuprim.layout<ab, compensation = [zero_point : 1, s8s8 : 1]>>)

// -----

// expected-error @below {{compensation belongs to a whole tensor}}
func.func private @compensated_view(tensor<2x3xi8, #gpuprim.layout<ab, offset = 4, compensation = [s8s8 : 1]>>)

// -----

// expected-error @below {{expected integer value}}
func.func private @no_strides(tensor<2x3xf32, #gpuprim.layout<ba, strides = []>>)
