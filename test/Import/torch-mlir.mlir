// The forms in torch-mlir's exports of ResNet, ShuffleNet, ViT and GPT-2.
// RUN: %{compare} %s

#nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#each = {indexing_maps = [#nchw, #nchw], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#with_channel = {indexing_maps = [#nchw, affine_map<(n, c, h, w) -> (c, 0, 0)>, #nchw],
                 iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
#c = affine_map<(c) -> (c)>
#btd = affine_map<(b, t, d) -> (b, t, d)>
#with_token = {indexing_maps = [#btd, affine_map<(b, t, d) -> (b, t, 0)>, #btd],
               iterator_types = ["parallel", "parallel", "parallel"]}

func.func @batch_norm_relu_pad(%x: tensor<1x6x5x5xf32>, %variance: tensor<6xf32>) -> tensor<1x6x7x7xf32> {
  %epsilon = arith.constant 1.0e-05 : f64
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %c = tensor.empty() : tensor<6xf32>
  %e = tensor.empty() : tensor<1x6x5x5xf32>
  %scale = linalg.generic {indexing_maps = [#c, #c], iterator_types = ["parallel"]}
      ins(%variance : tensor<6xf32>) outs(%c : tensor<6xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.truncf %epsilon : f64 to f32
    %1 = arith.addf %in, %0 : f32
    %2 = math.sqrt %1 : f32
    %3 = arith.divf %one, %2 : f32
    linalg.yield %3 : f32
  } -> tensor<6xf32>
  %expanded = tensor.expand_shape %scale [[0, 1, 2]] output_shape [6, 1, 1] : tensor<6xf32> into tensor<6x1x1xf32>
  %scaled = linalg.generic #with_channel ins(%x, %expanded : tensor<1x6x5x5xf32>, tensor<6x1x1xf32>)
      outs(%e : tensor<1x6x5x5xf32>) {
  ^bb0(%in: f32, %factor: f32, %out: f32):
    %0 = arith.mulf %in, %factor : f32
    linalg.yield %0 : f32
  } -> tensor<1x6x5x5xf32>
  %relu = linalg.generic #each ins(%scaled : tensor<1x6x5x5xf32>) outs(%e : tensor<1x6x5x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = arith.cmpf ugt, %in, %zero : f32
    %1 = arith.select %0, %in, %zero : f32
    linalg.yield %1 : f32
  } -> tensor<1x6x5x5xf32>
  %padded = tensor.pad %relu low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %channel: index, %h: index, %w: index):
    tensor.yield %zero : f32
  } : tensor<1x6x5x5xf32> to tensor<1x6x7x7xf32>
  return %padded : tensor<1x6x7x7xf32>
}

func.func @channel_shuffle(%x: tensor<1x3x5x5xf32>, %y: tensor<1x3x5x5xf32>)
    -> (tensor<1x3x5x5xf32>, tensor<1x3x5x5xf32>) {
  %both = tensor.concat dim(1) %x, %y : (tensor<1x3x5x5xf32>, tensor<1x3x5x5xf32>) -> tensor<1x6x5x5xf32>
  %groups = tensor.expand_shape %both [[0], [1, 2], [3], [4]] output_shape [1, 2, 3, 5, 5]
      : tensor<1x6x5x5xf32> into tensor<1x2x3x5x5xf32>
  %e = tensor.empty() : tensor<1x3x2x5x5xf32>
  %swapped = linalg.transpose ins(%groups : tensor<1x2x3x5x5xf32>) outs(%e : tensor<1x3x2x5x5xf32>)
      permutation = [0, 2, 1, 3, 4]
  %mixed = tensor.collapse_shape %swapped [[0], [1, 2], [3], [4]] : tensor<1x3x2x5x5xf32> into tensor<1x6x5x5xf32>
  %first = tensor.extract_slice %mixed[0, 0, 0, 0] [1, 3, 5, 5] [1, 1, 1, 1] : tensor<1x6x5x5xf32> to tensor<1x3x5x5xf32>
  %second = tensor.extract_slice %mixed[0, 3, 0, 0] [1, 3, 5, 5] [1, 1, 1, 1] : tensor<1x6x5x5xf32> to tensor<1x3x5x5xf32>
  return %first, %second : tensor<1x3x5x5xf32>, tensor<1x3x5x5xf32>
}

func.func @layer_norm_in_f64(%x: tensor<1x4x12xf32>, %sum: tensor<1x4x1xf64>) -> tensor<1x4x12xf32> {
  // ulps: 3
  %count = arith.constant 12.0 : f64
  %e = tensor.empty() : tensor<1x4x12xf32>
  %r = linalg.generic #with_token ins(%x, %sum : tensor<1x4x12xf32>, tensor<1x4x1xf64>) outs(%e : tensor<1x4x12xf32>) {
  ^bb0(%in: f32, %total: f64, %out: f32):
    %0 = arith.extf %in : f32 to f64
    %1 = arith.divf %total, %count : f64
    %2 = arith.subf %0, %1 : f64
    %3 = arith.mulf %2, %2 : f64
    %4 = arith.truncf %3 : f64 to f32
    %5 = math.rsqrt %4 : f32
    linalg.yield %5 : f32
  } -> tensor<1x4x12xf32>
  return %r : tensor<1x4x12xf32>
}

func.func @activations(%x: tensor<200xf32>) -> (tensor<200xf32>, tensor<200xf32>, tensor<200xf32>) {
  // ulps: 8
  %three = arith.constant 3 : i64
  %e = tensor.empty() : tensor<200xf32>
  %erf = linalg.erf ins(%x : tensor<200xf32>) outs(%e : tensor<200xf32>) -> tensor<200xf32>
  %exp = linalg.exp ins(%x : tensor<200xf32>) outs(%e : tensor<200xf32>) -> tensor<200xf32>
  %tanh = linalg.map ins(%x : tensor<200xf32>) outs(%e : tensor<200xf32>) (%in: f32, %out: f32) {
    %0 = math.fpowi %in, %three : f32, i64
    %1 = math.tanh %0 : f32
    linalg.yield %1 : f32
  }
  return %erf, %exp, %tanh : tensor<200xf32>, tensor<200xf32>, tensor<200xf32>
}

func.func @causal_mask(%keep: tensor<1x1x1x6xi1>) -> (tensor<1x1x6x6xi1>, tensor<1x1x6x6xf32>) {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %lowest = arith.constant dense<-3.40282347E+38> : tensor<f32>
  %e = tensor.empty() : tensor<6xi64>
  %range = linalg.generic {indexing_maps = [#c], iterator_types = ["parallel"]} outs(%e : tensor<6xi64>) {
  ^bb0(%out: i64):
    %0 = linalg.index 0 : index
    %1 = arith.index_cast %0 : index to i64
    linalg.yield %1 : i64
  } -> tensor<6xi64>
  %keys = tensor.expand_shape %range [[0, 1, 2, 3]] output_shape [1, 1, 1, 6] : tensor<6xi64> into tensor<1x1x1x6xi64>
  %queries = tensor.expand_shape %range [[0, 1, 2, 3]] output_shape [1, 1, 6, 1] : tensor<6xi64> into tensor<1x1x6x1xi64>
  %flags = tensor.empty() : tensor<1x1x6x6xi1>
  %mask = linalg.generic {
      indexing_maps = [affine_map<(n, c, h, w) -> (n, c, 0, w)>, affine_map<(n, c, h, w) -> (n, c, h, 0)>,
                       affine_map<(n, c, h, w) -> (0, 0, 0, w)>, #nchw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%keys, %queries, %keep : tensor<1x1x1x6xi64>, tensor<1x1x6x1xi64>, tensor<1x1x1x6xi1>)
      outs(%flags : tensor<1x1x6x6xi1>) {
  ^bb0(%key: i64, %query: i64, %kept: i1, %out: i1):
    %0 = arith.cmpi sle, %key, %query : i64
    %1 = arith.andi %0, %kept : i1
    linalg.yield %1 : i1
  } -> tensor<1x1x6x6xi1>
  %floats = tensor.empty() : tensor<1x1x6x6xf32>
  %bias = linalg.generic {
      indexing_maps = [#nchw, affine_map<(n, c, h, w) -> ()>, affine_map<(n, c, h, w) -> ()>, #nchw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%mask, %zero, %lowest : tensor<1x1x6x6xi1>, tensor<f32>, tensor<f32>) outs(%floats : tensor<1x1x6x6xf32>) {
  ^bb0(%in: i1, %yes: f32, %no: f32, %out: f32):
    %0 = arith.select %in, %yes, %no : f32
    linalg.yield %0 : f32
  } -> tensor<1x1x6x6xf32>
  return %mask, %bias : tensor<1x1x6x6xi1>, tensor<1x1x6x6xf32>
}
