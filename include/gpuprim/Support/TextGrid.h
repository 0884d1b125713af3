// Draws a table of short texts for a terminal.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace gpuprim {

/// A grid that is larger than this is no help to a reader.
inline constexpr int64_t maxGridRows = 24;
inline constexpr int64_t maxGridColumns = 32;

struct GridRow {
  std::string label;
  std::vector<std::string> cells;
};

/// Returns a line for each row, indented by two spaces. All cells are as wide.
inline std::string drawGrid(const std::vector<GridRow> &rows) {
  size_t labelWidth = 0;
  size_t cellWidth = 0;
  for (const GridRow &row : rows) {
    labelWidth = std::max(labelWidth, row.label.size());
    for (const std::string &cell : row.cells)
      cellWidth = std::max(cellWidth, cell.size());
  }
  std::string text;
  for (const GridRow &row : rows) {
    text.append(2 + labelWidth - row.label.size(), ' ').append(row.label);
    text += " |";
    for (const std::string &cell : row.cells)
      text.append(1 + cellWidth - cell.size(), ' ').append(cell);
    text += '\n';
  }
  return text;
}

} // namespace gpuprim
