// Draws the large problems that test speed.

#include "Problem/Generators.h"

#include "Problem/Parser.h"
#include "Problem/Text.h"

#include <algorithm>

namespace gpuprim::bench {
namespace {

constexpr double movedBytes = 320e6;

/// Writes a problem of the kind that frameworks run, all but its size.
class LargeGenerator {
public:
  explicit LargeGenerator(Random &random)
      : random(random), rank(random.pick({2, 3, 4, 4, 4, 5})) {}

  /// Draws at one size, and then at the size that should move `movedBytes`.
  std::string draw() {
    constexpr double trialVolume = 64e6;
    int64_t choice = random.integer(0, 9);
    auto write = [&](double volume) {
      dims = drawExtents(random, choice == 0 ? 5 : rank, volume, 3);
      if (random.percent(50))
        for (int64_t &extent : dims)
          extent = extent < 32 ? extent : (extent + 8) / 16 * 16;
      if (choice == 0)
        return drawRnnWeights();
      if (choice < 5)
        return drawReorder();
      if (choice < 8)
        return drawBinary();
      return choice == 8 ? drawSum() : drawShuffle();
    };
    Random start = random;
    Result<Case> trial = parseCase(write(trialVolume));
    if (!trial)
      return "";
    random = start;
    return write(trialVolume * movedBytes /
                 static_cast<double>(trial->getUsefulBytes()));
  }

private:
  std::string drawType() {
    return random.pick(
        {"f32", "f32", "f16", "f16", "bf16", "bf16", "s8", "u8"});
  }

  /// Blocks only the dims that are large enough for little padding.
  std::string drawTag() {
    std::string plain = random.pick({"abx", "abx", "axb", "axb", "xba", "bax"});
    std::string blocked = random.pick({"aBx16b", "aBx16b", "aBx8b", "aBx32b"});
    std::string doubled =
        random.pick({"ABx16a16b", "ABx32a16b", "ABx32a32b", "ABx16b16a",
                     "ABx8b16a2b", "ABx4b16a4b"});
    int64_t choice = random.integer(0, 9);
    if (choice < 5 || dims[1] < 24)
      return plain;
    return choice < 8 || dims[0] < 24 ? blocked : doubled;
  }

  std::string drawReorder() {
    std::string source = drawType();
    std::string dst =
        random.pick({source, source, drawType(), drawType(), {"f8_e4m3"}});
    std::string line = "--reorder --sdt=" + source + " --ddt=" + dst;
    line += " --stag=" + drawTag();
    line += " --dtag=" + drawTag();
    std::string scales = random.pick(
        {"src:per_dim_1", "dst:per_dim_1", "dst:per_dim_0", "dst:common:0.3"});
    if (source != dst && random.percent(50))
      line += " --attr-scales=" + scales;
    return line + " " + join(dims, "x");
  }

  std::string drawBinary() {
    std::string type = drawType();
    std::string tag = drawTag();
    Dims other = dims;
    bool broadcasts = random.percent(50);
    for (int64_t &extent : other)
      if (broadcasts && random.percent(50))
        extent = 1;
    std::string line =
        concat("--binary --alg=", random.pick({"add", "mul", "sub", "max"}));
    line += " --sdt=" + type + ":" + random.pick({type, type, drawType()});
    line += " --ddt=" + random.pick({type, type, drawType()});
    line += " --stag=" + tag + ":" +
            (broadcasts ? "abx" : random.pick({tag, drawTag()}));
    std::string postOps = random.pick(
        {"relu", "add:f32:per_oc+relu", "sum:0.5", "linear:0.3:1+clip:-2:6"});
    if (random.percent(50))
      line += " --attr-post-ops=" + postOps;
    return line + " " + join(dims, "x") + ":" + join(other, "x");
  }

  std::string drawSum() {
    std::vector<std::string> types(random.integer(2, 8), drawType());
    std::vector<std::string> tags(types.size(), drawTag());
    std::vector<std::string> scales;
    for (std::string &tag : tags) {
      tag = random.pick({tag, tag, tag, drawTag()});
      scales.emplace_back(random.pick({"1", "0.5", "2", "0.3"}));
    }
    return concat("--sum --sdt=", join(types, ":"), " --ddt=", types[0],
                  " --stag=", join(tags, ":"), " --scales=", join(scales, ":"),
                  " ", join(dims, "x"));
  }

  std::string drawShuffle() {
    size_t axis = random.percent(70) ? 1 : random.index(rank);
    int64_t factor = random.pick({2, 3, 4, 8});
    dims[axis] =
        std::max<int64_t>((dims[axis] + (factor / 2)) / factor, 2) * factor;
    int64_t group = random.pick({factor, dims[axis] / factor});
    std::string line = "--shuffle --dt=" + drawType();
    return concat(line, " --tag=", drawTag(), " --axis=", axis,
                  " --group=", group, " ", join(dims, "x"));
  }

  std::string drawRnnWeights() {
    auto volume = static_cast<double>(getVolume(dims));
    Dims shape{random.integer(1, 8), random.integer(1, 2), 1,
               random.pick({1, 3, 4}), 1};
    Dims channels = drawExtents(
        random, 2, volume / static_cast<double>(getVolume(shape)), 256);
    shape[2] = channels[0];
    shape[4] = channels[1];
    std::string line =
        concat("--rnn-weights --stag=", random.pick({"ldigo", "ldgoi"}));
    return concat(line,
                  " --dtag=ldigo --scaling=", random.pick({"common", "per_oc"}),
                  " ", join(shape, "x"));
  }

  Random &random;
  size_t rank;
  Dims dims;
};

} // namespace

std::string drawLargeProblem(Random &random) {
  return LargeGenerator(random).draw();
}

std::string drawPermutation(Random &random) {
  Tag tag = Tag::rowMajor(random.integer(2, 6));
  std::string source = tag.toString();
  while (tag.toString() == source)
    random.shuffle(tag.order);
  DataType type = random.pick({DataType::S8, DataType::F16, DataType::F32});
  Dims dims = drawExtents(random, tag.order.size(),
                          movedBytes * 4 / getBitWidth(type), 4);
  return concat("--reorder --sdt=", getName(type), " --ddt=", getName(type),
                " --stag=", source, " --dtag=", tag.toString(), " ",
                join(dims, "x"));
}

} // namespace gpuprim::bench
