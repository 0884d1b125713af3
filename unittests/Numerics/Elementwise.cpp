// Compiles scalar code as a fused op, and runs it on the default device.
#include "Elementwise.h"

#include "gpuprim/Compiler.h"
#include "gpuprim/Runtime/Executable.h"

#include <gtest/gtest.h>

#include <sstream>

namespace gpuprim::testing {

namespace {

std::string writeFunction(const std::vector<Input> &inputs,
                          const Element &result, const std::string &body) {
  auto tensorOf = [&](const Element &type) {
    return "tensor<" + std::to_string(inputs[0].codes.size()) + "x" +
           type.name + ">";
  };
  auto list = [&](auto getItem) {
    std::string items;
    for (size_t index = 0; index < inputs.size(); ++index)
      items += (index ? ", " : "") +
               getItem(std::to_string(index), inputs[index].type);
    return items;
  };
  std::ostringstream text;
  text << "func.func @test(" << list([&](auto n, auto type) {
    return "%a" + n + ": " + tensorOf(type);
  }) << ") -> "
       << tensorOf(result) << " {\n"
       << "%empty = tensor.empty() : " << tensorOf(result) << "\n"
       << "%result = gpuprim.fused ins("
       << list([](auto n, auto) { return "%a" + n; }) << " : "
       << list([&](auto, auto type) { return tensorOf(type); })
       << ") outs(%empty : " << tensorOf(result) << ") maps ["
       << list([](auto, auto) { return std::string("affine_map<(d) -> (d)>"); })
       << "] {\n^bb0("
       << list([](auto n, auto type) { return "%x" + n + ": " + type.name; })
       << "):\n"
       << body << "\ngpuprim.yield %y : " << result.name << "\n} -> "
       << tensorOf(result) << "\nreturn %result : " << tensorOf(result)
       << "\n}";
  return text.str();
}

Result<runtime::Allocation> upload(const runtime::Device &device,
                                   const Codes &codes, unsigned width) {
  std::vector<uint64_t> words(((codes.size() * width) + 63) / 64);
  for (size_t index = 0; index < codes.size(); ++index)
    words[index * width / 64] |= codes[index] << (index * width % 64);
  auto bytes = static_cast<int64_t>(words.size() * sizeof(uint64_t));
  Result<runtime::Allocation> memory = device.allocate(bytes);
  GPUPRIM_TRY(memory);
  GPUPRIM_TRY(device.copy(memory->getBuffer().data, words.data(), bytes));
  return memory;
}

Status download(const runtime::Device &device, runtime::Buffer buffer,
                unsigned width, Codes &codes) {
  std::vector<uint64_t> words(buffer.bytes / sizeof(uint64_t));
  GPUPRIM_TRY(device.copy(words.data(), buffer.data, buffer.bytes));
  for (size_t index = 0; index < codes.size(); ++index)
    codes[index] = (words[index * width / 64] >> (index * width % 64)) &
                   (~uint64_t{0} >> (64 - width));
  return {};
}

Result<runtime::Executable> build(const runtime::Device &device,
                                  const std::string &source) {
  static Compiler compiler;
  Result<Compilation> compiled =
      compiler.compile(source, {.targets = {device.getInfo().target}});
  GPUPRIM_TRY(compiled);
  Result<runtime::Bundle> bundle = runtime::Bundle::load(
      std::string(compiled->bundle.begin(), compiled->bundle.end()));
  GPUPRIM_TRY(bundle);
  return runtime::Executable::load(device, *bundle);
}

Status run(const std::vector<Input> &inputs, const Element &result,
           const std::string &body, Codes &outputs) {
  static const Result<runtime::Device> device = runtime::Device::open();
  GPUPRIM_TRY(device);
  Result<runtime::Executable> executable =
      build(*device, writeFunction(inputs, result, body));
  GPUPRIM_TRY(executable);
  std::vector<runtime::Allocation> sources;
  runtime::Call call;
  for (const Input &input : inputs) {
    auto memory = upload(*device, input.codes, input.type.width);
    GPUPRIM_TRY(memory);
    call.arguments.push_back(sources.emplace_back(*memory).getBuffer());
  }
  auto destination = upload(*device, outputs, result.width);
  GPUPRIM_TRY(destination);
  call.results = {destination->getBuffer()};
  GPUPRIM_TRY(executable->run(call));
  return download(*device, destination->getBuffer(), result.width, outputs);
}

} // namespace

Codes runElementwise(const std::vector<Input> &inputs, const Element &result,
                     const std::string &body) {
  Codes outputs(inputs[0].codes.size());
  if (Status status = run(inputs, result, body, outputs); !status)
    ADD_FAILURE() << status.error().message;
  return outputs;
}

} // namespace gpuprim::testing
