// Turns a case into oneDNN's descriptors, attributes and arguments.

#include "OneDnn.h"

#include <algorithm>
#include <cstring>

// The library exports this, but its headers leave it out.
extern "C" dnnl_status_t
// NOLINTNEXTLINE(readability-identifier-naming)
dnnl_memory_desc_create_with_string_tag(dnnl_memory_desc_t *, int,
                                        const dnnl_dims_t, dnnl_data_type_t,
                                        const char *);

namespace gpuprim::bench {
namespace {

using dnnl::algorithm;
using dnnl::memory;

memory::data_type convert(DataType type) {
  using enum memory::data_type;
  constexpr std::array types{f64,  f32, f16, bf16, f8_e5m2, f8_e4m3, f4_e2m1,
                             e8m0, s32, s8,  u8,   s4,      u4};
  return types[static_cast<size_t>(type)];
}

algorithm convert(BinaryAlgorithm kind) {
  using enum algorithm;
  constexpr std::array kinds{binary_add,   binary_sub, binary_mul, binary_div,
                             binary_min,   binary_max, binary_ge,  binary_gt,
                             binary_le,    binary_lt,  binary_eq,  binary_ne,
                             binary_select};
  return kinds[static_cast<size_t>(kind)];
}

algorithm convert(Activation kind) {
  using enum algorithm;
  constexpr std::array kinds{
      eltwise_relu,      eltwise_linear,      eltwise_clip,
      eltwise_clip_v2,   eltwise_hardsigmoid, eltwise_hardswish,
      eltwise_round,     eltwise_abs,         eltwise_square,
      eltwise_elu,       eltwise_soft_relu,   eltwise_pow,
      eltwise_logistic,  eltwise_swish,       eltwise_gelu_erf,
      eltwise_gelu_tanh, eltwise_mish,        eltwise_sqrt,
      eltwise_exp,       eltwise_log,         eltwise_tanh};
  return kinds[static_cast<size_t>(kind)];
}

int getArgument(Argument argument) {
  constexpr std::array arguments{DNNL_ARG_SRC_0, DNNL_ARG_SRC_1, DNNL_ARG_DST};
  return arguments[static_cast<size_t>(argument)];
}

int getArgument(const Case &testCase, const Operand &operand) {
  int index = static_cast<int>(operand.index);
  switch (operand.role) {
  case Role::Source:
    if (testCase.problem.isBackward)
      return DNNL_ARG_DIFF_DST;
    return index + (testCase.problem.driver == Driver::Sum
                        ? DNNL_ARG_MULTIPLE_SRC
                        : DNNL_ARG_SRC_0);
  case Role::SelectCondition:
    return DNNL_ARG_SRC_2;
  case Role::SrcScale:
    return DNNL_ARG_ATTR_SCALES | (DNNL_ARG_SRC_0 + index);
  case Role::DstScale:
    return DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST;
  case Role::SrcZeroPoint:
    return DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC;
  case Role::DstZeroPoint:
    return DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST;
  case Role::PostOpOperand:
    return DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_1;
  case Role::PostOpCondition:
    return DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | DNNL_ARG_SRC_2;
  default:
    return DNNL_ARG_DST;
  }
}

dnnl::post_ops makePostOps(const Case &testCase) {
  dnnl::post_ops chain;
  for (size_t index = 0; index < testCase.problem.postOps.size(); ++index) {
    const PostOp &postOp = testCase.problem.postOps[index];
    auto describeOperand = [&](Role role) {
      return describe(testCase.operands[*testCase.find(role, index)].tensor);
    };
    if (postOp.kind == PostOp::Kind::Sum)
      chain.append_sum(postOp.scale, postOp.zeroPoint);
    else if (postOp.kind == PostOp::Kind::Eltwise)
      chain.append_eltwise(convert(postOp.activation), postOp.alpha,
                           postOp.beta);
    else if (postOp.algorithm == BinaryAlgorithm::Select)
      chain.append_binary(algorithm::binary_select,
                          describeOperand(Role::PostOpOperand),
                          describeOperand(Role::PostOpCondition));
    else
      chain.append_binary(convert(postOp.algorithm),
                          describeOperand(Role::PostOpOperand));
  }
  return chain;
}

dnnl::primitive_attr makeAttributes(const Case &testCase) {
  dnnl::primitive_attr attributes;
  Mask allDims = (Mask{1} << testCase.dst.getRank()) - 1;
  for (const Quantization &entry : testCase.problem.scales)
    attributes.set_scales(getArgument(entry.argument), entry.mask & allDims,
                          entry.groups, convert(entry.type));
  for (const Quantization &entry : testCase.problem.zeroPoints)
    attributes.set_zero_points(getArgument(entry.argument),
                               entry.mask & allDims, entry.groups,
                               convert(entry.type));
  attributes.set_post_ops(makePostOps(testCase));
  return attributes;
}

dnnl::primitive makeShuffle(const Problem &problem, const memory::desc &data) {
  dnnl::shuffle_forward::primitive_desc forward(
      getEngine(), dnnl::prop_kind::forward_training, data, data, problem.axis,
      problem.groupSize);
  if (!problem.isBackward)
    return dnnl::shuffle_forward(forward);
  return dnnl::shuffle_backward({getEngine(), data, data,
                                 static_cast<int>(problem.axis),
                                 static_cast<int>(problem.groupSize), forward});
}

dnnl::primitive makePrimitive(const Case &testCase) {
  const Problem &problem = testCase.problem;
  const dnnl::engine &engine = getEngine();
  std::vector<memory::desc> sources;
  std::vector<float> scales;
  for (size_t index = 0; index < testCase.problem.getSourceCount(); ++index) {
    sources.push_back(describe(testCase.operands[index].tensor));
    scales.push_back(problem.sumScales[index % problem.sumScales.size()]);
  }
  memory::desc dst = describe(testCase.dst);
  dnnl::primitive_attr attributes = makeAttributes(testCase);
  if (problem.driver == Driver::Sum)
    return dnnl::sum(dnnl::sum::primitive_desc(engine, dst, scales, sources));
  if (problem.driver == Driver::Shuffle)
    return makeShuffle(problem, dst);
  if (problem.driver != Driver::Binary)
    return dnnl::reorder(dnnl::reorder::primitive_desc(
        engine, sources[0], engine, dst, attributes));
  if (problem.algorithm == BinaryAlgorithm::Select)
    return dnnl::binary({engine, algorithm::binary_select, sources[0],
                         sources[1], describe(testCase.operands[2].tensor), dst,
                         attributes});
  return dnnl::binary({engine, convert(problem.algorithm), sources[0],
                       sources[1], dst, attributes});
}

} // namespace

const dnnl::engine &getEngine() {
  // Never destroyed: by then the driver's library may have shut down.
  static const auto *engine = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *engine;
}

memory::desc describe(const Dims &dims, DataType type, const std::string &tag) {
  dnnl_memory_desc_t descriptor = nullptr;
  dnnl::error::wrap_c_api(dnnl_memory_desc_create_with_string_tag(
                              &descriptor, dims.size(), dims.data(),
                              memory::convert_to_c(convert(type)), tag.c_str()),
                          "oneDNN refuses the tag");
  return {descriptor};
}

memory::desc describe(const Tensor &tensor) {
  if (tensor.getRank() == 0)
    return describe({1}, tensor.type, "a");
  if (!tensor.placement.strides.empty())
    return {tensor.dims, convert(tensor.type), tensor.strides};
  return describe(tensor.dims, tensor.type, tensor.placement.tag.toString());
}

std::string getTag(const memory::desc &descriptor) {
  Dims strides = descriptor.get_strides();
  Tag tag = Tag::rowMajor(strides.size());
  std::ranges::sort(tag.order, {},
                    [&](size_t dim) { return std::pair(-strides[dim], dim); });
  for (int block = 0; block < descriptor.get_inner_nblks(); ++block)
    tag.blocks.push_back(
        {descriptor.get_inner_blks()[block],
         static_cast<size_t>(descriptor.get_inner_idxs()[block])});
  return tag.toString();
}

memory wrap(const memory::desc &descriptor, const Bytes &bytes) {
  return {descriptor, getEngine(), const_cast<uint8_t *>(bytes.data())};
}

void execute(const dnnl::primitive &primitive,
             const std::unordered_map<int, memory> &arguments) {
  dnnl::stream stream(getEngine());
  primitive.execute(stream, arguments);
  stream.wait();
}

std::optional<Bytes> runOnOneDnn(const Case &testCase, const Inputs &inputs) {
  dnnl::primitive primitive;
  try {
    primitive = makePrimitive(testCase);
  } catch (const dnnl::error &error) {
    if (error.status == dnnl_unimplemented)
      return std::nullopt;
    throw;
  }
  Bytes dst = take(Bytes::allocate(testCase.dst.getBufferBytes()));
  if (testCase.tied)
    std::memcpy(dst.data(), inputs[*testCase.tied].data(), dst.size());
  else
    std::memset(dst.data(), 0, dst.size());
  std::unordered_map<int, memory> arguments;
  for (size_t position = 0; position < inputs.size(); ++position) {
    const Operand &operand = testCase.operands[position];
    arguments[getArgument(testCase, operand)] =
        wrap(describe(operand.tensor), inputs[position]);
  }
  arguments[testCase.problem.isBackward ? DNNL_ARG_DIFF_SRC : DNNL_ARG_DST] =
      wrap(describe(testCase.dst), dst);
  execute(primitive, arguments);
  return dst;
}

} // namespace gpuprim::bench
