// Runs cases on the real oneDNN's CPU engine.
#pragma once

#include "TestCases.h"

#include <dnnl.hpp>

#include <unordered_map>

namespace gpuprim::bench {

const dnnl::engine &getEngine();

/// `tag` is in letters.
dnnl::memory::desc describe(const Dims &dims, DataType type,
                            const std::string &tag);
dnnl::memory::desc describe(const Tensor &tensor);

/// The letter tag of a dense descriptor.
std::string getTag(const dnnl::memory::desc &descriptor);

dnnl::memory wrap(const dnnl::memory::desc &descriptor, const Bytes &bytes);

void execute(const dnnl::primitive &primitive,
             const std::unordered_map<int, dnnl::memory> &arguments);

/// Returns nothing if oneDNN does not implement the case on this CPU.
std::optional<Bytes> runOnOneDnn(const Case &testCase, const Inputs &inputs);

} // namespace gpuprim::bench
