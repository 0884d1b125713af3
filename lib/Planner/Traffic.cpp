// Walks sample tiles a message at a time, as the emitter deals them out.
#include "gpuprim/Planner/Traffic.h"

#include "SlmLayout.h"
#include "gpuprim/Planner/Lanes.h"
#include "gpuprim/Support/Checked.h"

#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <sstream>

namespace gpuprim {

namespace {

constexpr int sampledTiles = 24;

bool isStatic(const PlacedTensor &tensor) {
  return std::ranges::all_of(tensor.shape, &IndexExpr::isConstant) &&
         std::ranges::all_of(tensor.strides, &IndexExpr::isConstant) &&
         tensor.offset.isConstant();
}

int64_t countElements(const PlacedTensor &tensor) {
  int64_t count = 1;
  for (const IndexExpr &size : tensor.shape)
    count *= size.constant();
  return count;
}

/// The blocks of `unit` bytes that accesses of `bytes` at `offsets` touch.
std::set<int64_t> listBlocks(std::span<const int64_t> offsets, int64_t bytes,
                             int64_t unit) {
  std::set<int64_t> blocks;
  for (int64_t offset : offsets)
    for (int64_t block = offset / unit; block * unit < offset + bytes; ++block)
      blocks.insert(block);
  return blocks;
}

struct SampledTile {
  int64_t group = 0;
  int64_t step = 0;
  bool hasEdges = false;
  int64_t storedElements = 0;
  int64_t logicalElements = 0;
};

class TrafficCounter {
public:
  TrafficCounter(const Problem &problem, const Plan &plan, const Target &target)
      : problem(problem), plan(plan), target(target) {
    for (const ProblemInput &input : problem.inputs)
      tensors.push_back(&input.tensor);
    for (const PlacedTensor &output : problem.outputs)
      tensors.push_back(&output);
    for (const PlacedTensor *tensor : tensors)
      traffic.operands.push_back(
          {.isFullSize =
               countElements(*tensor) >= countElements(problem.outputs.front()),
           .laneBytes = vectorBytes});
  }

  Traffic run() {
    for (const SampledTile &tile : sampleInteriorTiles())
      addTile(tile);
    return traffic;
  }

private:
  /// Stands for SLM where an operand is expected.
  static constexpr size_t slm = SIZE_MAX;

  int64_t get(const IndexExpr &expr) const {
    return evaluate(expr, [&](const Atom &leaf) { return variables[leaf.id]; });
  }

  /// Returns the sweeps that the tile runs.
  std::vector<const Sweep *> enter(const SampledTile &tile) {
    variables[GroupVariable] = tile.group;
    variables[StepVariable] = tile.step;
    std::vector<const Sweep *> sweeps = {&plan.main};
    for (const Sweep &edge : plan.edges)
      if (get(edge.isNeeded) != 0)
        sweeps.push_back(&edge);
    return sweeps;
  }

  void countStores(const Sweep &sweep, SampledTile &tile) {
    for (int64_t element = 0; element < sweep.items * sweep.width; ++element) {
      variables[ItemVariable] = element / sweep.width;
      variables[LaneVariable] = element % sweep.width;
      int64_t isStored = get(sweep.isStored);
      tile.storedElements += isStored;
      tile.logicalElements += isStored * get(sweep.isLogical);
    }
  }

  std::vector<SampledTile> sampleInteriorTiles() {
    // Even steps could fall in with the grid and meet only its border.
    std::seed_seq seed;
    std::mt19937_64 random(seed);
    auto draw = [&](const IndexExpr &count) {
      return static_cast<int64_t>(random() >> 1) % count.constant();
    };
    std::vector<SampledTile> tiles(sampledTiles);
    for (SampledTile &tile : tiles) {
      tile = {.group = draw(plan.groups), .step = draw(plan.steps)};
      for (const Sweep *sweep : enter(tile)) {
        tile.hasEdges = sweep != &plan.main;
        countStores(*sweep, tile);
      }
    }
    if (!std::ranges::all_of(tiles, &SampledTile::hasEdges))
      std::erase_if(tiles, std::mem_fn(&SampledTile::hasEdges));
    // Tiles of misaligned rows differ by a few elements.
    int64_t most = std::ranges::max(tiles, {}, &SampledTile::storedElements)
                       .storedElements;
    std::erase_if(tiles, [&](const SampledTile &tile) {
      return tile.storedElements * 10 < most * 9;
    });
    return tiles;
  }

  void addTile(const SampledTile &tile) {
    ++traffic.tiles;
    tileLines.assign(tensors.size(), {});
    for (const Sweep *sweep : enter(tile))
      addSweep(*sweep);
    for (const Stage &stage : plan.stages)
      addStage(stage);
    for (size_t number = 0; number < tensors.size(); ++number) {
      OperandTraffic &operand = traffic.operands[number];
      bool isOutput = number >= problem.inputs.size();
      bool hasPadding = isOutput && !tensors[number]->layout.isView();
      int64_t bytes =
          ceilDiv((hasPadding ? tile.storedElements : tile.logicalElements) *
                      tensors[number]->elementBits,
                  8);
      operand.tileLines += std::ssize(tileLines[number]);
      if (operand.isFullSize && !tileLines[number].empty()) {
        operand.usefulBytes += bytes;
        operand.fewestTileLines += ceilDiv(bytes, target.cacheLineBytes);
      }
    }
  }

  void addStage(const Stage &stage) {
    // Where chunks are shifted, neighbouring sub-groups share an item.
    int64_t stride = target.subGroupSize - (stage.shift == 0 ? 0 : 1);
    addAccess(stage.input,
              {.bitOffset = stage.source * 8,
               .condition = stage.isNeeded,
               .laneBits = stage.chunkBytes * 8},
              stage.items, stride);
    addAccess(slm, getSlmWrite(stage), stage.items, stride);
  }

  void addSweep(const Sweep &sweep) {
    auto add = [&](size_t memory, size_t operand, const IndexExpr &bitOffset,
                   const IndexExpr &condition) {
      addAccess(
          memory,
          {bitOffset, condition, sweep.width, tensors[operand]->elementBits},
          sweep.items, target.subGroupSize);
    };
    size_t operand = 0;
    for (const Read &read : sweep.inputs) {
      add(read.isStaged ? slm : operand, operand, read.bitOffset,
          read.isSafe * getAtLane(sweep.isStored, 0));
      ++operand;
    }
    if (!problem.storesData)
      return;
    for (const IndexExpr &bitOffset : sweep.outputBitOffsets) {
      bool isView = tensors[operand]->layout.isView();
      add(operand, operand, bitOffset,
          isView ? sweep.isStored * sweep.isLogical : sweep.isStored);
      ++operand;
    }
  }

  /// A sub-group's first item is `stride` after that of the one before.
  void addAccess(size_t memory, LaneAccess access, int64_t items,
                 int64_t stride) {
    access.baseAlignment =
        memory == slm ? vectorBytes : tensors[memory]->alignment;
    Pieces pieces = splitIntoPieces(access, target.vectorAlignment);
    for (int64_t first = 0; first < items; first += stride) {
      int64_t end = std::min(first + target.subGroupSize, items);
      for (const Pieces::Piece &piece : pieces.pieces) {
        std::vector<int64_t> offsets;
        for (int64_t item = first; item < end; ++item) {
          variables[ItemVariable] = item;
          if (get(piece.condition) != 0)
            offsets.push_back(get(piece.byteOffset));
        }
        if (memory == slm)
          addSlmMessage(offsets, pieces.getBytes());
        else
          addGlobalMessage(memory, offsets, pieces.getBytes());
      }
    }
  }

  void addGlobalMessage(size_t number, std::span<const int64_t> offsets,
                        int64_t bytes) {
    OperandTraffic &operand = traffic.operands[number];
    std::set<int64_t> lines = listBlocks(offsets, bytes, target.cacheLineBytes);
    int64_t distinct = std::ssize(std::set(offsets.begin(), offsets.end()));
    ++operand.messages;
    operand.laneBytes = std::min(operand.laneBytes, bytes);
    operand.messageLines += std::ssize(lines);
    operand.fewestMessageLines +=
        ceilDiv(distinct * bytes, target.cacheLineBytes);
    tileLines[number].merge(lines);
  }

  void addSlmMessage(std::span<const int64_t> offsets, int64_t bytes) {
    std::set<int64_t> words = listBlocks(offsets, bytes, bankBytes);
    std::vector<int64_t> hits(target.slmBanks);
    for (int64_t word : words)
      ++hits[word % target.slmBanks];
    traffic.slmCycles += std::ranges::max(hits);
    traffic.fewestSlmCycles += ceilDiv(std::ssize(words), target.slmBanks);
  }

  const Problem &problem;
  const Plan &plan;
  const Target &target;
  std::vector<const PlacedTensor *> tensors;
  std::array<int64_t, maxVariables> variables{};
  std::vector<std::set<int64_t>> tileLines;
  Traffic traffic;
};

} // namespace

std::optional<Traffic> measureTraffic(const Problem &problem, const Plan &plan,
                                      const Target &target) {
  if (!std::ranges::all_of(problem.outputs, isStatic) ||
      !std::ranges::all_of(problem.inputs, isStatic, &ProblemInput::tensor))
    return std::nullopt;
  return TrafficCounter(problem, plan, target).run();
}

std::string explain(const Traffic &traffic, size_t inputs) {
  std::ostringstream out;
  out << "in " << traffic.tiles << " interior tiles:";
  for (size_t number = 0; const OperandTraffic &operand : traffic.operands) {
    if (number < inputs)
      out << "\n  input " << number++;
    else
      out << "\n  output";
    out << ": " << operand.messages << " messages of " << operand.laneBytes
        << " B a work-item";
    if (operand.isFullSize)
      out << ", " << operand.usefulBytes << " useful B, lines by message "
          << operand.messageLines << " (fewest " << operand.fewestMessageLines
          << "), by tile " << operand.tileLines << " (fewest "
          << operand.fewestTileLines << ")";
  }
  if (traffic.slmCycles > 0)
    out << "\n  SLM: " << traffic.slmCycles << " cycles (fewest "
        << traffic.fewestSlmCycles << ")";
  return out.str();
}

} // namespace gpuprim
