// Fuzzes both parsers of format tags, which must agree where both accept.

#include "Fuzzer.h"

#include "Problem/Tag.h"
#include "gpuprim/Layout/Layout.h"

namespace gpuprim::fuzz {

static void measure(const Layout &layout) {
  std::vector<int64_t> shape(layout.getRank(), 3);
  std::vector<int64_t> last(layout.getRank(), 2);
  if (layout.verify(shape, 8))
    require(layout.getElementOffset(shape, last) <
                layout.getRequiredBytes(shape, 8),
            "the last element lies in the buffer");
}

void testInput(std::string_view input) {
  (void)bench::checkTagSyntax(input);
  Result<Layout> layout = Layout::parseTag(input);
  if (!layout)
    return;
  Result<Layout> again = Layout::parseTag(layout->getTag());
  require(again && *again == *layout, "a printed tag parses to its layout");
  if (Result<bench::Tag> tag = bench::resolveTag(input, layout->getRank()))
    require(tag->toString() == layout->getTag(), "the two parsers agree");
  measure(*layout);
}

} // namespace gpuprim::fuzz
