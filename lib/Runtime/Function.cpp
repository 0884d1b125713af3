// Finds functions in a bundle, and describes them and their calls.

#include "gpuprim/Runtime/Function.h"

#include "Evaluation.h"
#include "gpuprim/Support/File.h"

namespace gpuprim::runtime {
namespace {

using Tensors = std::vector<std::unique_ptr<bundle::TensorT>>;

TensorType describeType(const bundle::TensorT &tensor) {
  return {.elementType = tensor.elementType,
          .elementBits = tensor.elementBits,
          .shape = tensor.shape,
          .layout = tensor.layout,
          .dynamicStrides = tensor.dynamicStrides,
          .dynamicOffset = tensor.dynamicOffset,
          .alignment = tensor.alignment,
          .hasGaps = tensor.hasGaps};
}

std::vector<std::optional<size_t>>
findPhysicalAxes(const bundle::FunctionT &function, size_t argument) {
  const bundle::TensorT &tensor = *function.arguments[argument];
  std::vector<std::optional<size_t>> axes(tensor.shape.size());
  for (size_t axis = 0; axis < tensor.physicalShape.size(); ++axis) {
    const bundle::Node &node = function.nodes[tensor.physicalShape[axis]];
    if (node.opcode() == bundle::Opcode::Dim && node.a() == argument)
      axes[node.b()] = axis;
  }
  return axes;
}

Signature describeSignature(const bundle::FunctionT &function) {
  Signature signature;
  for (const auto &result : function.results)
    signature.results.push_back(describeType(*result));
  for (const auto &argument : function.arguments) {
    TensorType type = describeType(*argument);
    type.physicalAxes = findPhysicalAxes(function, signature.arguments.size());
    if (argument->tiedResult != -1) {
      type.tiedTo = argument->tiedResult;
      signature.results[*type.tiedTo].tiedTo = signature.arguments.size();
    }
    signature.arguments.push_back(std::move(type));
  }
  return signature;
}

Status appendSizes(const Evaluation &evaluation,
                   const std::vector<uint32_t> &nodes,
                   std::vector<int64_t> &sizes) {
  for (uint32_t node : nodes) {
    Result<int64_t> size = evaluation.getSize(node);
    GPUPRIM_TRY(size);
    sizes.push_back(*size);
  }
  return {};
}

Status measureTensors(const Evaluation &evaluation, const Tensors &tensors,
                      std::vector<TensorSize> &sizes) {
  for (const auto &tensor : tensors) {
    Result<int64_t> bytes = evaluation.getSize(tensor->bytes);
    GPUPRIM_TRY(bytes);
    TensorSize &size = sizes.emplace_back();
    size.bytes = *bytes;
    GPUPRIM_TRY(appendSizes(evaluation, tensor->dims, size.dims));
    GPUPRIM_TRY(
        appendSizes(evaluation, tensor->physicalShape, size.physicalShape));
  }
  return {};
}

template <typename Named>
std::string listNames(const std::vector<std::unique_ptr<Named>> &items) {
  std::string names;
  for (const auto &item : items)
    names += (names.empty() ? "" : ", ") + item->name;
  return names.empty() ? "none" : names;
}

template <typename Named>
Result<const Named *>
findByName(const std::vector<std::unique_ptr<Named>> &items,
           std::string_view kind, std::string_view name) {
  for (const auto &item : items)
    if (name.empty() || item->name == name)
      return item.get();
  return makeError("the bundle has no ", kind, " '", name, "'; it has ",
                   listNames(items));
}

} // namespace

Function::Function(std::shared_ptr<const bundle::TargetT> target,
                   const bundle::FunctionT &definition)
    : target(std::move(target)), definition(&definition),
      signature(describeSignature(definition)) {}

const std::string &Function::getName() const { return definition->name; }

const std::string &Function::getTarget() const { return target->name; }

Result<CallPlan> Function::plan(std::span<const Shape> shapes) const {
  Result<Evaluation> evaluation = Evaluation::create(*definition, shapes);
  GPUPRIM_TRY(evaluation);
  CallPlan plan;
  GPUPRIM_TRY(
      measureTensors(*evaluation, definition->arguments, plan.arguments));
  GPUPRIM_TRY(measureTensors(*evaluation, definition->results, plan.results));
  Result<int64_t> workspace = evaluation->getSize(definition->workspaceBytes);
  GPUPRIM_TRY(workspace);
  plan.workspaceBytes = *workspace;

  for (const auto &launch : definition->launches) {
    Result<int64_t> groups = evaluation->getGroups(*launch);
    GPUPRIM_TRY(groups);
    const bundle::KernelT &kernel = *target->kernels[launch->kernel];
    if (*groups != 0)
      plan.launches.push_back(
          {kernel.name, *groups, kernel.groupSize, kernel.largeBuffers});
  }
  return plan;
}

Result<Bundle> Bundle::load(std::string_view bytes) {
  Result<bundle::BundleT> contents = bundle::unseal(bytes);
  GPUPRIM_TRY(contents);
  return Bundle(std::make_shared<bundle::BundleT>(std::move(*contents)));
}

Result<Bundle> Bundle::loadFile(const std::string &path) {
  Result<std::string> bytes = readFile(path);
  GPUPRIM_TRY(bytes);
  Result<Bundle> bundle = load(*bytes);
  if (!bundle)
    return makeError(path, ": ", bundle.error().message);
  return bundle;
}

std::vector<std::string> Bundle::getTargets() const {
  std::vector<std::string> names;
  names.reserve(contents->targets.size());
  for (const auto &target : contents->targets)
    names.push_back(target->name);
  return names;
}

Result<Function> Bundle::getFunction(std::string_view name,
                                     std::string_view target) const {
  Result<const bundle::TargetT *> owner =
      findByName(contents->targets, "target", target);
  GPUPRIM_TRY(owner);
  const auto &functions = (*owner)->functions;
  if (name.empty() && functions.size() != 1)
    return makeError("name one of the bundle's functions: ",
                     listNames(functions));
  Result<const bundle::FunctionT *> function =
      findByName(functions, "function", name);
  GPUPRIM_TRY(function);
  return Function({contents, *owner}, **function);
}

} // namespace gpuprim::runtime
