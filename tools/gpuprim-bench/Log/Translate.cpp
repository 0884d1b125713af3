// Sets benchdnn's options from a line's tensors, engine and auxiliary fields.

#include "Log/Translate.h"

#include "Log/Descriptor.h"
#include "Log/LogAttributes.h"
#include "Problem/Case.h"
#include "Problem/Settings.h"
#include "Problem/Text.h"

#include <algorithm>

namespace gpuprim::bench {
namespace {

class LineTranslator {
public:
  LineTranslator(const LogRecord &record, Driver driver)
      : record(record), driver(driver),
        // Early versions append a binary's result after a space.
        shapes(split(record.shapes.substr(0, record.shapes.find(' ')), ':')) {}

  Result<Problem> run() {
    GPUPRIM_TRY(readTensors());
    GPUPRIM_TRY(translateAttributes(record.attributes, draft));
    GPUPRIM_TRY(addAuxiliary());
    GPUPRIM_TRY(dropSelectCondition());
    GPUPRIM_TRY(addTrailers());
    GPUPRIM_TRY(addTypes());
    addLayouts();
    if (record.engine == "cpu2gpu" || record.engine == "gpu2cpu")
      draft.add("cross-engine", record.engine);
    if (driver == Driver::Shuffle && record.propagation.starts_with("backward"))
      draft.add("dir", "BWD_D");
    if (driver == Driver::Sum)
      draft.notes.insert("the log omits the scales, which are replayed as 1");
    return makeProblem();
  }

  LogDraft draft;

private:
  Status readTensors() {
    for (std::string_view text : split(record.tensors, ' '))
      if (!text.empty())
        GPUPRIM_TRY(assign(tensors.emplace_back(), parseDescriptor(text)));
    if (driver == Driver::Shuffle && tensors.size() == 1)
      tensors.push_back(tensors.front());
    if (tensors.size() < 2 ||
        (driver != Driver::Sum && tensors.size() != shapes.size() + 1))
      return makeError("the line has the wrong number of tensors");
    return {};
  }

  Status addAuxiliary() {
    for (std::string_view entry : split(record.auxiliary, ' ')) {
      std::string name(entry.substr(0, entry.find(':')));
      if (name == "alg" || name == "axis" || name == "group" ||
          name == "runtime-dim-mask")
        draft.add(name, entry.substr(std::min(name.size() + 1, entry.size())));
      else if (!entry.empty())
        return makeError("the field '", entry, "' is not known");
    }
    return {};
  }

  /// In a problem the condition is implicit.
  Status dropSelectCondition() {
    if (driver != Driver::Binary || shapes.size() != 3)
      return {};
    const LogDescriptor &condition = tensors[2];
    if (condition.type != "s8" || shapes[2] != shapes[0] ||
        condition.tag != tensors[0].tag || !condition.strides.empty() ||
        condition.hasOffset)
      return makeError("the condition is not a dense s8 tensor with the first "
                       "source's shape and tag");
    tensors.erase(tensors.begin() + 2);
    shapes.pop_back();
    return {};
  }

  Status addTrailers() {
    if (std::ranges::any_of(getSources(), &LogDescriptor::hasTrailer))
      return makeError("a source has compensation");
    const LogDescriptor &dst = tensors.back();
    for (const std::string &compensation : dst.compensations)
      draft.add("oflag", compensation);
    if (dst.hasRnnCompensation) {
      driver = Driver::RnnWeights;
      // The RNN's attributes quantize its data too, and not its weights.
      draft.options.erase("attr-post-ops");
      draft.notes.insert("the log omits the mask of the RNN's weight scales, "
                         "which is replayed as 0");
    }
    if (dst.scaleAdjustment.empty())
      return {};
    if (!draft.options.contains("attr-scales"))
      draft.add("attr-scales", concat("src:common:", dst.scaleAdjustment));
    else
      draft.notes.insert(concat("the scales stand for their product with the ",
                                "layout's factor of ", dst.scaleAdjustment));
    return {};
  }

  Status addTypes() {
    std::string sources = joinField(getSources(), &LogDescriptor::type);
    std::string_view dst = tensors.back().type;
    if (driver == Driver::Shuffle) {
      draft.add("dt", sources);
    } else if (driver != Driver::RnnWeights) {
      draft.add("sdt", sources);
      draft.add("ddt", dst);
    } else if (sources != "f32" || dst != "s8") {
      return makeError("RNN weights are replayed only from f32 to s8");
    }
    return {};
  }

  void addLayouts() {
    draft.add(driver == Driver::Shuffle ? "tag" : "stag",
              joinField(getSources(), &LogDescriptor::tag));
    draft.add("dtag", tensors.back().tag);
    bool hasStrides = false;
    std::vector<std::string_view> offsets;
    for (const LogDescriptor &tensor : tensors) {
      offsets.emplace_back(tensor.hasOffset ? "0" : "");
      hasStrides |= !tensor.strides.empty();
      if (!tensor.strides.empty() &&
          tensor.tag.find_first_of("123456789") != std::string_view::npos)
        draft.options["keep-blocks"] = {"true"};
    }
    if (hasStrides)
      draft.add("strides", joinField(tensors, &LogDescriptor::strides));
    if (std::ranges::any_of(tensors, &LogDescriptor::hasOffset)) {
      draft.add("offsets", join(offsets, ":"));
      draft.notes.insert(
          "the log omits a view's offset, which is replayed as 0");
    }
  }

  Result<Problem> makeProblem() const {
    Settings settings(driver);
    for (const auto &[option, entries] : draft.options)
      GPUPRIM_TRY(settings.set(option, join(entries, "+")));
    for (std::string_view shape : shapes)
      if (!parseDims(shape))
        return makeError("'", shape, "' is not a shape of known size");
    Result<Problem> problem = settings.makeProblem(join(shapes, ":"), 0);
    GPUPRIM_TRY(problem);
    GPUPRIM_TRY(Case::create(*problem));
    return problem;
  }

  std::span<const LogDescriptor> getSources() const {
    return std::span(tensors).first(tensors.size() - 1);
  }

  static std::string joinField(std::span<const LogDescriptor> descriptors,
                               std::string_view LogDescriptor::*field) {
    std::vector<std::string_view> values;
    for (const LogDescriptor &descriptor : descriptors)
      values.push_back(descriptor.*field);
    return join(values, ":");
  }

  const LogRecord &record;
  Driver driver;
  std::vector<std::string_view> shapes;
  /// The sources, and then dst.
  std::vector<LogDescriptor> tensors;
};

Result<Driver> findLoggedDriver(std::string_view primitive) {
  return parseName<Driver>(
      primitive,
      std::span(driverNames).first(static_cast<size_t>(Driver::RnnWeights)));
}

} // namespace

bool isReplayed(std::string_view primitive) {
  return bool(findLoggedDriver(primitive));
}

Result<Problem> translate(const LogRecord &record,
                          std::set<std::string> &notes) {
  Result<Driver> driver = findLoggedDriver(record.primitive);
  GPUPRIM_TRY(driver);
  LineTranslator translator(record, *driver);
  Result<Problem> problem = translator.run();
  if (problem)
    notes = std::move(translator.draft.notes);
  return problem;
}

} // namespace gpuprim::bench
