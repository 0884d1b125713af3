// Each way to spell an elementwise op gives upstream's values.
// RUN: %{compare} %s

#ab = affine_map<(a, b) -> (a, b)>
#ba = affine_map<(a, b) -> (b, a)>
#a = affine_map<(a, b) -> (a)>
#b = affine_map<(a, b) -> (b)>
#none = affine_map<(a, b) -> ()>
#two = ["parallel", "parallel"]

func.func @named(%x: tensor<5x19xf32>, %row: tensor<5xf32>, %mask: tensor<19x5xi1>) -> tensor<19x5xf16> {
  %e = tensor.empty() : tensor<19x5xf32>
  %half = arith.constant 0.5 : f32
  %t = linalg.transpose ins(%x : tensor<5x19xf32>) outs(%e : tensor<19x5xf32>) permutation = [1, 0]
  %b = linalg.broadcast ins(%row : tensor<5xf32>) outs(%e : tensor<19x5xf32>) dimensions = [0]
  %f = linalg.fill ins(%half : f32) outs(%e : tensor<19x5xf32>) -> tensor<19x5xf32>
  %max = linalg.max ins(%t, %b : tensor<19x5xf32>, tensor<19x5xf32>) outs(%e : tensor<19x5xf32>) -> tensor<19x5xf32>
  %s = linalg.select ins(%mask, %max, %f : tensor<19x5xi1>, tensor<19x5xf32>, tensor<19x5xf32>)
      outs(%e : tensor<19x5xf32>) -> tensor<19x5xf32>
  %d = linalg.elementwise kind=#linalg.elementwise_kind<div> indexing_maps = [#ab, #ba, #ab]
      ins(%s, %x : tensor<19x5xf32>, tensor<5x19xf32>) outs(%e : tensor<19x5xf32>) -> tensor<19x5xf32>
  %m = linalg.map { arith.subf } ins(%d, %b : tensor<19x5xf32>, tensor<19x5xf32>) outs(%e : tensor<19x5xf32>)
  %h = tensor.empty() : tensor<19x5xf16>
  %r = linalg.copy ins(%m : tensor<19x5xf32>) outs(%h : tensor<19x5xf16>) -> tensor<19x5xf16>
  return %r : tensor<19x5xf16>
}

func.func @results_in_two_orders(%x: tensor<?x?xi16>, %old: tensor<?x?xi64>)
    -> (tensor<?x?xi64>, tensor<?x?xi1>, tensor<?x?xi16>) {
  // sizes: 7 33 33 7
  // sizes: 0 3 3 0
  // refused: 7 33 32 7: dim 1 of operand 0 must equal dim 0 of the result
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.dim %x, %c0 : tensor<?x?xi16>
  %b = tensor.dim %x, %c1 : tensor<?x?xi16>
  %flags = tensor.empty(%a, %b) : tensor<?x?xi1>
  %r:3 = linalg.generic {indexing_maps = [#ab, #ba, #ab, #ab], iterator_types = #two}
      ins(%x : tensor<?x?xi16>) outs(%old, %flags, %x : tensor<?x?xi64>, tensor<?x?xi1>, tensor<?x?xi16>) {
  ^bb0(%in: i16, %out: i64, %unused: i1, %again: i16):
    %wide = arith.extsi %in : i16 to i64
    %product = arith.muli %wide, %out : i64
    %less = arith.cmpi ult, %wide, %out : i64
    %square = arith.muli %in, %again : i16
    linalg.yield %product, %less, %square : i64, i1, i16
  } -> (tensor<?x?xi64>, tensor<?x?xi1>, tensor<?x?xi16>)
  return %r#0, %r#1, %r#2 : tensor<?x?xi64>, tensor<?x?xi1>, tensor<?x?xi16>
}

func.func @index_arithmetic_wraps(%x: tensor<9x6xi64>) -> tensor<6x9xi64> {
  %hash = arith.constant 7046029254386353131 : index
  %e = tensor.empty() : tensor<6x9xi64>
  %r = linalg.generic {indexing_maps = [#ab, #ba], iterator_types = #two}
      ins(%x : tensor<9x6xi64>) outs(%e : tensor<6x9xi64>) {
  ^bb0(%in: i64, %out: i64):
    %a = linalg.index 0 : index
    %b = linalg.index 1 : index
    %data = arith.index_cast %in : i64 to index
    %small = affine.apply affine_map<(a, b) -> ((a - b * 3) floordiv 4 + (b - a) mod 5 - a ceildiv 2)>(%a, %b)
    %of_data = affine.apply affine_map<(x) -> (x mod 7 + x floordiv 3)>(%data)
    %least = affine.min affine_map<(a, b) -> (a, b + 2, 6)>(%a, %b)
    %most = affine.max affine_map<(a, b) -> (a - 3, b)>(%least, %small)
    %0 = arith.muli %small, %hash : index
    %1 = arith.xori %0, %of_data : index
    %2 = arith.addi %1, %most : index
    %low = arith.index_castui %2 : index to i8
    %back = arith.index_castui %low : i8 to index
    %3 = arith.subi %2, %back : index
    %4 = arith.addi %3, %2 : index
    %y = arith.index_cast %4 : index to i64
    linalg.yield %y : i64
  } -> tensor<6x9xi64>
  return %r : tensor<6x9xi64>
}

func.func @captured_values(%x: tensor<?x4xf32>, %scales: tensor<3xf32>) -> tensor<?x4xf32> {
  // sizes: 6
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4xf32>
  %integer = arith.index_cast %rows : index to i32
  %count = arith.sitofp %integer : i32 to f32
  %scale = tensor.extract %scales[%c2] : tensor<3xf32>
  %r = linalg.generic {indexing_maps = [#none, #ab], iterator_types = #two}
      ins(%scale : f32) outs(%x : tensor<?x4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %mean = arith.divf %out, %count : f32
    %y = arith.addf %mean, %in : f32
    linalg.yield %y : f32
  } -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

func.func @strided_and_sliding_reads(%x: tensor<?xi8>, %like: tensor<?x3xi8>) -> tensor<?x3xi8> {
  // sizes: 12 5
  %r = linalg.generic {indexing_maps = [affine_map<(a, b) -> (a * 2 + b)>, #ab], iterator_types = #two}
      ins(%x : tensor<?xi8>) outs(%like : tensor<?x3xi8>) {
  ^bb0(%in: i8, %out: i8):
    linalg.yield %in : i8
  } -> tensor<?x3xi8>
  return %r : tensor<?x3xi8>
}

func.func @rank_zero_and_empty(%x: tensor<f64>, %nothing: tensor<0x3xf32>, %row: tensor<1x5xi32>)
    -> (tensor<f64>, tensor<3x0xf32>, tensor<5x1xi32>) {
  %s = linalg.square ins(%x : tensor<f64>) outs(%x : tensor<f64>) -> tensor<f64>
  %e = tensor.empty() : tensor<3x0xf32>
  %t = linalg.transpose ins(%nothing : tensor<0x3xf32>) outs(%e : tensor<3x0xf32>) permutation = [1, 0]
  %column = tensor.empty() : tensor<5x1xi32>
  %u = linalg.generic {indexing_maps = [#ab, affine_map<(a, b) -> (b, 0)>], iterator_types = #two}
      ins(%row : tensor<1x5xi32>) outs(%column : tensor<5x1xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<5x1xi32>
  return %s, %t, %u : tensor<f64>, tensor<3x0xf32>, tensor<5x1xi32>
}

func.func @ops_on_tensors(%x: tensor<10xf32>, %y: tensor<10xi32>) -> tensor<10xi32> {
  %mask = arith.constant dense<[true, false, false, true, true, true, false, true, false, true]> : tensor<10xi1>
  %seven = arith.constant 7 : i32
  %sevens = tensor.splat %seven : tensor<10xi32>
  %squares = tensor.generate {
  ^bb0(%i: index):
    %0 = arith.muli %i, %i : index
    %1 = arith.index_cast %0 : index to i32
    tensor.yield %1 : i32
  } : tensor<10xi32>
  %magnitude = math.absf %x : tensor<10xf32>
  %bits = arith.bitcast %magnitude : tensor<10xf32> to tensor<10xi32>
  %0 = arith.select %mask, %bits, %squares : tensor<10xi1>, tensor<10xi32>
  %1 = arith.muli %y, %sevens : tensor<10xi32>
  %r = arith.subi %0, %1 : tensor<10xi32>
  return %r : tensor<10xi32>
}

// torch-mlir's flip.
func.func @flip(%x: tensor<?x7xf16>) -> tensor<?x7xf16> {
  // sizes: 5
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %rows = tensor.dim %x, %c0 : tensor<?x7xf16>
  %last = arith.subi %rows, %c1 : index
  %e = tensor.empty(%rows) : tensor<?x7xf16>
  %r = linalg.generic {indexing_maps = [#ab, #ab], iterator_types = #two}
      ins(%x : tensor<?x7xf16>) outs(%e : tensor<?x7xf16>) {
  ^bb0(%in: f16, %out: f16):
    %a = linalg.index 0 : index
    %b = linalg.index 1 : index
    %i = arith.subi %last, %a : index
    %j = arith.subi %c6, %b : index
    %y = tensor.extract %x[%i, %j] : tensor<?x7xf16>
    linalg.yield %y : f16
  } -> tensor<?x7xf16>
  return %r : tensor<?x7xf16>
}

// torch-mlir's as_strided, with PyTorch's rule for negative indices.
func.func @view(%x: tensor<4x10xi16>) -> tensor<5x3xi16> {
  %zero = arith.constant 0 : i64
  %seven = arith.constant 7 : i64
  %forty = arith.constant 40 : i64
  %c10 = arith.constant 10 : index
  %e = tensor.empty() : tensor<5x3xi16>
  %r = linalg.generic {indexing_maps = [#ab], iterator_types = #two} outs(%e : tensor<5x3xi16>) {
  ^bb0(%out: i16):
    %a = linalg.index 0 : index
    %b = linalg.index 1 : index
    %row = arith.index_cast %a : index to i64
    %start = arith.muli %row, %seven : i64
    %negative = arith.cmpi slt, %start, %zero : i64
    %from_end = arith.addi %start, %forty : i64
    %wrapped = arith.select %negative, %from_end, %start : i64
    %first = arith.index_cast %wrapped : i64 to index
    %flat = arith.addi %first, %b : index
    %i = arith.divui %flat, %c10 : index
    %j = arith.remsi %flat, %c10 : index
    %y = tensor.extract %x[%i, %j] : tensor<4x10xi16>
    linalg.yield %y : i16
  } -> tensor<5x3xi16>
  return %r : tensor<5x3xi16>
}

// StableHLO's concatenate.
func.func @branches(%x: tensor<3x?xi32>, %y: tensor<3x?xi32>) -> tensor<3x?xi32> {
  // sizes: 5 18
  // sizes: 0 2
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c1 : tensor<3x?xi32>
  %n = tensor.dim %y, %c1 : tensor<3x?xi32>
  %sum = affine.apply affine_map<()[m, n] -> (m + n)>()[%m, %n]
  %e = tensor.empty(%sum) : tensor<3x?xi32>
  %r = linalg.generic {indexing_maps = [#ab], iterator_types = #two} outs(%e : tensor<3x?xi32>) {
  ^bb0(%out: i32):
    %a = linalg.index 0 : index
    %b = linalg.index 1 : index
    %width = tensor.dim %x, %c1 : tensor<3x?xi32>
    %is_first = arith.cmpi ult, %b, %width : index
    %value = scf.if %is_first -> i32 {
      %0 = tensor.extract %x[%a, %b] : tensor<3x?xi32>
      scf.yield %0 : i32
    } else {
      %j = arith.subi %b, %width : index
      %0 = tensor.extract %y[%a, %j] : tensor<3x?xi32>
      scf.yield %0 : i32
    }
    linalg.yield %value : i32
  } -> tensor<3x?xi32>
  return %r : tensor<3x?xi32>
}

func.func @division_in_a_branch(%x: tensor<200xi32>, %y: tensor<200xi32>) -> tensor<200xi32> {
  %zero = arith.constant 0 : i32
  %r = linalg.map ins(%x, %y : tensor<200xi32>, tensor<200xi32>) outs(%x : tensor<200xi32>)
      (%a: i32, %b: i32, %out: i32) {
    %divides = arith.cmpi sgt, %b, %zero : i32
    %value = scf.if %divides -> i32 {
      %0 = arith.floordivsi %a, %b : i32
      scf.yield %0 : i32
    } else {
      scf.yield %a : i32
    }
    linalg.yield %value : i32
  }
  return %r : tensor<200xi32>
}

// TOSA's and StableHLO's unsigned tensors.
func.func @sign_casts(%x: tensor<40xui16>) -> tensor<40xui32> {
  %e = tensor.empty() : tensor<40xui32>
  %r = linalg.map ins(%x : tensor<40xui16>) outs(%e : tensor<40xui32>) (%in: ui16, %out: ui32) {
    %0 = builtin.unrealized_conversion_cast %in : ui16 to i16
    %1 = arith.extui %0 : i16 to i32
    %2 = builtin.unrealized_conversion_cast %1 : i32 to ui32
    linalg.yield %2 : ui32
  }
  return %r : tensor<40xui32>
}

// Large enough to be staged, with one loop in two adjacent dims.
func.func @diagonals(%x: tensor<276x?x?xi32>) -> tensor<?x276xi32> {
  // sizes: 64 64
  // sizes: 37 37
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<276x?x?xi32>
  %empty = tensor.empty(%n) : tensor<?x276xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i, i)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<276x?x?xi32>) outs(%empty : tensor<?x276xi32>) {
  ^bb0(%element: i32, %old: i32):
    linalg.yield %element : i32
  } -> tensor<?x276xi32>
  return %r : tensor<?x276xi32>
}
