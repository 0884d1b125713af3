// Spells out a case's types and ops. A post-op is the next op, on f32.

#include "Problem/EmitMlir.h"

#include "Problem/Numbers.h"
#include "Problem/Text.h"

namespace gpuprim::bench {
namespace {

std::string printFloat(double value) {
  std::array<char, 32> digits{};
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), value).ptr);
  // MLIR takes a literal without a point for an integer.
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

/// The value that `type` really holds for `value`.
std::string printLiteral(DataType type, double value) {
  if (type == DataType::S32)
    return std::to_string(static_cast<int64_t>(value));
  Code code = encode(type, static_cast<float>(value));
  float held = decode(type, code);
  if (isInteger(type))
    return std::to_string(static_cast<int64_t>(held));
  return std::isfinite(held) ? printFloat(held) : concat("0x", std::hex, code);
}

std::string printSize(int64_t size, bool isRuntime) {
  return isRuntime ? "?" : std::to_string(size);
}

bool hasRuntimeStride(const Tensor &tensor, size_t dim) {
  // A user who passes strides at run time still knows the contiguous dim.
  // Compensation's place follows from static strides.
  return tensor.runtimeDims != 0 && !tensor.placement.strides.empty() &&
         tensor.strides[dim] != 1 && tensor.placement.compensations.empty();
}

std::string printLayout(const Tensor &tensor) {
  static constexpr std::array kinds{"s8s8", "zero_point", "rnn"};
  const Placement &placement = tensor.placement;
  std::string layout = placement.tag.toString();
  if (!placement.strides.empty()) {
    std::vector<std::string> strides;
    strides.reserve(tensor.getRank());
    for (size_t dim = 0; dim < tensor.getRank(); ++dim)
      strides.push_back(
          printSize(tensor.strides[dim], hasRuntimeStride(tensor, dim)));
    layout += concat(", strides = [", join(strides, ", "), "]");
  }
  if (placement.offset)
    layout +=
        ", offset = " + printSize(*placement.offset, tensor.runtimeDims != 0);
  std::vector<std::string> compensations;
  compensations.reserve(placement.compensations.size());
  for (const Compensation &entry : placement.compensations)
    compensations.push_back(
        concat(kinds[static_cast<size_t>(entry.kind)], " : ", entry.mask));
  if (!compensations.empty())
    layout += concat(", compensation = [", join(compensations, ", "), "]");
  if (layout == Tag::rowMajor(tensor.getRank()).toString())
    return "";
  return ", #gpuprim.layout<" + layout + ">";
}

std::string printType(const Tensor &tensor) {
  std::string text = "tensor<";
  for (size_t dim = 0; dim < tensor.getRank(); ++dim)
    text += printSize(tensor.dims[dim], hasDim(tensor.runtimeDims, dim)) + "x";
  return text.append(getMlirName(tensor.type)) + printLayout(tensor) + ">";
}

std::string printAttributes(const std::vector<std::string> &attributes) {
  return attributes.empty() ? "" : " {" + join(attributes, ", ") + "}";
}

struct Value {
  std::string name;
  std::string type;
};

/// An op, all but its result.
struct Op {
  std::string mnemonic;
  std::vector<Value> operands;
  std::string clauses;
  std::vector<std::string> attributes;

  void addClause(std::string_view keyword, const Value &value) {
    clauses += concat(" ", keyword, "(", value.name, " : ", value.type, ")");
  }

  void addFloat(std::string_view name, float value) {
    attributes.push_back(concat(name, " = ", printFloat(value), " : f32"));
  }
};

class Function {
public:
  Value addArgument(const std::string &name, const Tensor &tensor,
                    const std::vector<std::string> &attributes) {
    Value value{"%" + name, printType(tensor)};
    arguments.push_back(value.name + ": " + value.type +
                        printAttributes(attributes));
    return value;
  }

  Value addConstant(DataType type, double number) {
    Value value{makeName(), concat("tensor<", getMlirName(type), ">")};
    body += concat("  ", value.name, " = arith.constant dense<",
                   printLiteral(type, number), "> : ", value.type, "\n");
    return value;
  }

  Value addOp(const Op &op, const std::string &type) {
    std::vector<std::string_view> names;
    std::vector<std::string_view> types;
    for (const Value &operand : op.operands) {
      names.push_back(operand.name);
      types.push_back(operand.type);
    }
    Value result{makeName(), type};
    body +=
        concat("  ", result.name, " = gpuprim.", op.mnemonic, " ",
               join(names, ", "), op.clauses, printAttributes(op.attributes),
               "\n      : ", join(types, ", "), " -> ", type, "\n");
    return result;
  }

  std::string finish(std::string_view name, const Value &result,
                     const std::vector<std::string> &attributes) const {
    return concat("func.func @", name, "(\n    ", join(arguments, ",\n    "),
                  ")\n    -> (", result.type, printAttributes(attributes),
                  ") {\n", body, "  return ", result.name, " : ", result.type,
                  "\n}\n");
  }

private:
  std::string makeName() { return "%" + std::to_string(valueCount++); }

  std::vector<std::string> arguments;
  std::string body;
  size_t valueCount = 0;
};

std::vector<std::string> getAlignmentAttributes(const Case &testCase) {
  if (testCase.problem.alignment == defaultAlignment)
    return {};
  return {concat("gpuprim.alignment = ", testCase.problem.alignment, " : i64")};
}

std::string getBinaryMnemonic(BinaryAlgorithm algorithm) {
  return concat("binary ", binaryNames[static_cast<size_t>(algorithm)]);
}

Op makeEltwise(const Value &input, Activation activation, float alpha,
               float beta) {
  Op op{concat("eltwise ", activationNames[static_cast<size_t>(activation)]),
        {input}};
  if (alpha != 0)
    op.addFloat("alpha", alpha);
  if (beta != 0)
    op.addFloat("beta", beta);
  return op;
}

class CaseEmitter {
public:
  /// `source`, if any, stands in for the first operand.
  CaseEmitter(Function &function, const Case &testCase,
              const std::string &prefix, const std::optional<Value> &source)
      : function(function), testCase(testCase), problem(testCase.problem) {
    if (source)
      values.push_back(*source);
    while (values.size() < testCase.operands.size())
      values.push_back(declare(values.size(), prefix));
    Tensor wide{.dims = testCase.dst.dims,
                .placement = {Tag::rowMajor(testCase.dst.getRank())},
                .runtimeDims = testCase.dst.runtimeDims};
    wideType = printType(wide);
  }

  Value emit() {
    Op op = makePrimitive();
    if (accumulatesInReorder()) {
      const PostOp &sum = problem.postOps.front();
      op.addFloat("beta", sum.scale);
      if (sum.zeroPoint != 0)
        op.attributes.push_back(
            concat("sum_zero_point = ", sum.zeroPoint, " : i32"));
    } else if (!problem.postOps.empty()) {
      Value value = addWide(op);
      for (size_t index = 0; index < problem.postOps.size(); ++index)
        value = emitPostOp(index, value);
      op = {"reorder", {value}};
    }
    addStoreClauses(op);
    return function.addOp(op, printType(testCase.dst));
  }

private:
  Value declare(size_t position, const std::string &prefix) {
    const Operand &operand = testCase.operands[position];
    if (operand.constant)
      return function.addConstant(operand.tensor.type, *operand.constant);
    std::vector<std::string> attributes = getAlignmentAttributes(testCase);
    if (testCase.tied == position)
      attributes.emplace_back("gpuprim.tied = 0 : i64");
    return function.addArgument(prefix + operand.getName(), operand.tensor,
                                attributes);
  }

  Value addWide(const Op &op) { return function.addOp(op, wideType); }

  void addOperand(Op &op, Role role, size_t index = 0) const {
    if (std::optional<size_t> position = testCase.find(role, index))
      op.operands.push_back(values[*position]);
  }

  void addClause(Op &op, std::string_view keyword, Role role,
                 size_t index = 0) const {
    std::optional<size_t> position = testCase.find(role, index);
    if (!position)
      return;
    op.addClause(keyword, values[*position]);
    if (const Dims &groups = testCase.operands[*position].groups;
        !groups.empty())
      op.attributes.push_back(
          concat(keyword, "_groups = array<i64: ", join(groups, ", "), ">"));
  }

  bool accumulatesInReorder() const {
    return problem.driver == Driver::Reorder && problem.postOps.size() == 1 &&
           testCase.hasPostOp(PostOp::Kind::Sum) && !problem.postOps[0].type &&
           (problem.postOps[0].zeroPoint == 0 || isInteger(testCase.dst.type));
  }

  std::string printSumScales() const {
    std::vector<std::string> scales;
    scales.reserve(testCase.getSourceCount());
    for (size_t index = 0; index < testCase.getSourceCount(); ++index)
      scales.push_back(
          printFloat(problem.sumScales[index % problem.sumScales.size()]));
    return concat("scales = array<f32: ", join(scales, ", "), ">");
  }

  Op makePrimitive() const {
    Op op{std::string(problem.getDriverName())};
    for (size_t index = 0; index < testCase.getSourceCount(); ++index)
      op.operands.push_back(values[index]);
    switch (problem.driver) {
    case Driver::Reorder:
      addClause(op, "src_scale", Role::SrcScale);
      addClause(op, "src_zero_point", Role::SrcZeroPoint);
      break;
    case Driver::Binary:
      op.mnemonic = getBinaryMnemonic(problem.algorithm);
      addOperand(op, Role::SelectCondition);
      addClause(op, "lhs_scale", Role::SrcScale, 0);
      addClause(op, "rhs_scale", Role::SrcScale, 1);
      break;
    case Driver::Sum:
      op.attributes = {printSumScales()};
      break;
    case Driver::Shuffle:
      op.attributes = {concat("axis = ", problem.axis),
                       concat("group_size = ", problem.groupSize)};
      if (problem.isBackward)
        op.attributes.emplace_back("backward");
      break;
    case Driver::RnnWeights:
      op.mnemonic = "rnn_weights_reorder";
      addClause(op, "scale", Role::SrcScale);
      break;
    }
    return op;
  }

  void addStoreClauses(Op &op) {
    addClause(op, "dst_scale", Role::DstScale);
    addClause(op, "dst_zero_point", Role::DstZeroPoint);
    if (problem.stochasticSeed)
      op.addClause("seed", function.addConstant(
                               DataType::S32,
                               static_cast<int32_t>(*problem.stochasticSeed)));
    if (testCase.tied)
      op.clauses += " into(" + values[*testCase.tied].name + ")";
    if (problem.saturate)
      op.attributes.emplace_back("saturate");
  }

  /// `scale * (old dst - zero point)`, which a sum post-op adds.
  Value emitSumTerm(const PostOp &sum) {
    Value old = values[testCase.tied.value_or(0)];
    Tensor view = testCase.dst;
    view.type = sum.type.value_or(view.type);
    if (view.type != testCase.dst.type)
      old = function.addOp({"bitcast", {old}}, printType(view));
    if (sum.zeroPoint != 0 && !isInteger(view.type))
      old = addWide(makeEltwise(old, Activation::Linear, 1,
                                -static_cast<float>(sum.zeroPoint)));
    Op op{"reorder", {old}};
    op.addClause("src_scale", function.addConstant(DataType::F32, sum.scale));
    if (sum.zeroPoint != 0 && isInteger(view.type))
      op.addClause("src_zero_point",
                   function.addConstant(DataType::S32, sum.zeroPoint));
    return addWide(op);
  }

  Value emitEltwise(const PostOp &postOp, const Value &input) {
    Value result = addWide(
        makeEltwise(input, postOp.activation, postOp.alpha, postOp.beta));
    if (postOp.scale == 1)
      return result;
    Op op{"reorder", {result}};
    op.addClause("src_scale",
                 function.addConstant(DataType::F32, postOp.scale));
    return addWide(op);
  }

  Value emitPostOp(size_t index, const Value &input) {
    const PostOp &postOp = problem.postOps[index];
    if (postOp.kind == PostOp::Kind::Eltwise)
      return emitEltwise(postOp, input);
    if (postOp.kind == PostOp::Kind::Sum)
      return addWide({"binary add", {input, emitSumTerm(postOp)}});
    Op op{postOp.kind == PostOp::Kind::Prelu
              ? "prelu"
              : getBinaryMnemonic(postOp.algorithm),
          {input}};
    addOperand(op, Role::PostOpOperand, index);
    addOperand(op, Role::PostOpCondition, index);
    return addWide(op);
  }

  Function &function;
  const Case &testCase;
  const Problem &problem;
  /// One for each operand.
  std::vector<Value> values;
  /// The f32 tensor between post-ops.
  std::string wideType;
};

} // namespace

std::string emitChain(std::span<const Case> steps, std::string_view name) {
  Function function;
  std::optional<Value> result;
  for (size_t step = 0; step < steps.size(); ++step) {
    std::string prefix = step == 0 ? "" : concat("step", step, "_");
    result = CaseEmitter(function, steps[step], prefix, result).emit();
  }
  return function.finish(name, result.value_or(Value()),
                         getAlignmentAttributes(steps.back()));
}

std::string emitFunction(const Case &testCase, std::string_view name) {
  return emitChain({&testCase, 1}, name);
}

} // namespace gpuprim::bench
