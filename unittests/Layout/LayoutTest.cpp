// Checks tags, addresses, sizes and equivalence, by example and at random.
#include "gpuprim/Layout/Layout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace gpuprim {
namespace {

using Shape = std::vector<int64_t>;

Layout parse(std::string_view tag, Shape strides = {},
             std::optional<int64_t> offset = std::nullopt) {
  Result<Layout> parsed = Layout::parseTag(tag);
  EXPECT_TRUE(parsed) << tag;
  Layout layout = parsed ? *parsed : Layout();
  layout.strides = std::move(strides);
  layout.offset = offset;
  return layout;
}

/// The offset of every index of `extents`, in row-major order.
Shape getOffsets(const Layout &layout, const Shape &shape,
                 const Shape &extents) {
  Shape offsets;
  Shape index(shape.size());
  while (index[0] < extents[0]) {
    offsets.push_back(layout.getElementOffset(shape, index));
    size_t dim = shape.size() - 1;
    while (++index[dim] == extents[dim] && dim > 0)
      index[dim--] = 0;
  }
  return offsets;
}

Layout drawLayout(std::mt19937 &random, int rank) {
  Layout layout = Layout::getRowMajor(rank);
  std::ranges::shuffle(layout.order, random);
  for (auto count = random() % 3; count > 0; --count)
    layout.blocks.push_back({static_cast<int>(random() % rank),
                             static_cast<int64_t>(1 + (random() % 4))});
  return layout;
}

Shape drawShape(std::mt19937 &random) {
  Shape shape(1 + (random() % 3));
  for (int64_t &extent : shape)
    extent = static_cast<int64_t>(1 + (random() % 6));
  return shape;
}

TEST(Tag, AliasesRenameLettersByLogicalOrder) {
  const std::vector<std::pair<std::string, std::string>> aliases = {
      {"x", "a"},
      {"cn", "ba"},
      {"nt", "ba"},
      {"ntc", "bac"},
      {"nwc", "acb"},
      {"chwn", "bcda"},
      {"hwigo", "decab"},
      {"ldoi", "abdc"},
      {"ldgoi", "abdec"},
      {"nCdhw16c", "aBcde16b"},
      {"Ohwi16o", "Acdb16a"},
      {"Goihw16g", "Abcde16a"},
      {"OIhw4i16o4i", "ABcd4b16a4b"},
      {"gOIhw16i16o", "aBCde16c16b"},
      {"ldgOI32o4i", "abdEC32e4c"},
      {"lkjihgfedcbA3a", "lkjihgfedcbA3a"}};
  for (const auto &[alias, tag] : aliases)
    EXPECT_EQ(parse(alias).getTag(), tag) << alias;
}

TEST(Tag, MalformedTagsAreRefused) {
  for (const char *tag : {"", "aa", "ac", "abx", "16a", "aB", "ab8b", "aB8",
                          "aB8B", "aB8c", "aB0b", "aB8bb", "abcdefghijklm",
                          "A99999999999999999999a", "A4294967296a4294967296a"})
    EXPECT_FALSE(Layout::parseTag(tag)) << tag;
}

TEST(Layout, NestedBlocks) {
  Layout layout = parse("ABcd8b16a2b");
  Shape shape = {17, 19, 2, 3};
  EXPECT_EQ(layout.getPaddedShape(shape), (Shape{32, 32, 2, 3}));
  EXPECT_EQ(layout.getByteSize(shape, 8), 6144);
  EXPECT_EQ(layout.getElementOffset(shape, Shape{16, 3, 1, 2}), 4385);
  EXPECT_EQ(layout.getPhysicalShape(shape), (Shape{2, 2, 2, 3, 8, 16, 2}));
}

TEST(Layout, StridedSizeCountsTheLastGap) {
  Layout layout = parse("ab", {8, 2});
  EXPECT_EQ(layout.getByteSize(Shape{2, 3}, 32), 64);
  EXPECT_EQ(layout.getRequiredBytes(Shape{2, 3}, 32), 52);
  EXPECT_TRUE(layout.mayHaveGaps(Shape{2, 3}));
  EXPECT_FALSE(layout.mayHaveGaps(Shape{1, 1}));
  EXPECT_FALSE(parse("ab", {1, 2}).mayHaveGaps(Shape{2, 3}));
  EXPECT_TRUE(parse("ab", {0, 2}).mayHaveGaps(Shape{2, 2}));
}

TEST(Layout, ViewOwnsNoPadding) {
  Layout view = parse("aB8b", {32, 8}, 8);
  EXPECT_EQ(view.getRequiredBytes(Shape{2, 3}, 8), 43);
  EXPECT_EQ(view.getByteSize(Shape{2, 3}, 8), 64);
}

TEST(Layout, EmptyTensorTakesNoBytes) {
  Layout layout = parse("aB8b");
  layout.compensation = {{CompensationKind::S8S8, 2}};
  EXPECT_TRUE(layout.verify(Shape{0, 3}, 8));
  EXPECT_EQ(layout.getByteSize(Shape{0, 3}, 8), 0);
  EXPECT_EQ(parse("ab", {9, 1}, 5).getRequiredBytes(Shape{3, 0}, 8), 0);
}

TEST(Layout, DynamicExtentsTaintOnlyWhatDependsOnThem) {
  Layout layout = parse("aBc8b");
  Shape shape = {2, kDynamic, 3};
  EXPECT_EQ(layout.getStrides(shape), (Shape{kDynamic, 24, 8}));
  EXPECT_EQ(layout.getByteSize(shape, 4), kDynamic);
  EXPECT_EQ(layout.getElementOffset(shape, Shape{0, 9, 1}), 33);
}

TEST(Layout, FourBitRowsStartOnBytes) {
  EXPECT_FALSE(parse("ab").verify(Shape{2, 3}, 4));
  EXPECT_TRUE(parse("ab").verify(Shape{3, 2}, 4));
  EXPECT_TRUE(parse("ab").verify(Shape{1, 3}, 4));
  EXPECT_TRUE(parse("ab", {4, 1}).verify(Shape{2, 3}, 4));
  EXPECT_EQ(parse("a").getByteSize(Shape{7}, 4), 4);
}

TEST(Layout, StridesMustNotOverlapOrOverflow) {
  EXPECT_FALSE(parse("ab", {2, 1}).verify(Shape{2, 3}, 8));
  EXPECT_FALSE(parse("aB8b", {8, 4}).verify(Shape{1, 16}, 8));
  EXPECT_FALSE(parse("ab", {INT64_MAX, 1}).verify(Shape{3, 3}, 8));
  EXPECT_FALSE(parse("a", {}, INT64_MAX).verify(Shape{3}, 8));
  EXPECT_FALSE(parse("A8a").verify(Shape{INT64_MAX}, 8));
  constexpr int64_t most = int64_t{1} << 56;
  EXPECT_FALSE(parse("a", {}, most).verify(Shape{most}, 64));
  EXPECT_EQ(parse("a", {}, most - 3).getRequiredBytes(Shape{3}, 64), most * 8);
  EXPECT_TRUE(parse("ab", {5, 2}).verify(Shape{2, 3}, 8));
  EXPECT_TRUE(parse("ab", {0, 1}).verify(Shape{2, 3}, 8));
  EXPECT_TRUE(parse("ab", {0, 1}).repeatsElements(Shape{2, 3}));
  EXPECT_FALSE(parse("ab", {0, 1}).repeatsElements(Shape{1, 3}));
}

TEST(Trailer, FollowsThePaddedData) {
  Layout layout = parse("Ohwi16o");
  layout.compensation = {{CompensationKind::S8S8, 1},
                         {CompensationKind::ZeroPoint, 1}};
  Shape shape = {20, 8, 3, 3};
  EXPECT_EQ(layout.getTrailerOffset(shape, 0), 2304);
  EXPECT_EQ(layout.getTrailerOffset(shape, 1), 2432);
  EXPECT_EQ(layout.getByteSize(shape, 8), 2560);
}

TEST(Trailer, StartsOnAWord) {
  Layout layout = parse("ldigo");
  layout.compensation = {{CompensationKind::RNN, 27}};
  EXPECT_EQ(layout.getTrailerOffset(Shape{1, 2, 1, 3, 3}, 0), 20);
}

TEST(Trailer, PaddedRNNWeights) {
  Shape shape = {2, 1, 3, 4, 64};
  Result<Layout> layout = getPaddedRNNLayout(shape, 64);
  ASSERT_TRUE(layout);
  EXPECT_EQ(layout->strides, (Shape{960, 960, 320, 64, 1}));
  EXPECT_EQ(layout->getTrailerOffset(shape, 0), 1920);
  EXPECT_EQ(layout->getByteSize(shape, 8), 1920 + (4 * 2 * 4 * 64));

  Shape oneRow = {1, 1, 1, 3, 3};
  layout = getPaddedRNNLayout(oneRow, 128);
  ASSERT_TRUE(layout);
  EXPECT_EQ(layout->getTrailerOffset(oneRow, 0), 128);
  EXPECT_FALSE(getPaddedRNNLayout(Shape{2, 3}, 64));
}

TEST(Equivalence, SeesThroughSpelling) {
  EXPECT_TRUE(
      haveSamePlacement(parse("ab"), parse("aB4b"), Shape{kDynamic, 8}));
  EXPECT_TRUE(haveSamePlacement(parse("ba"), parse("ab", {1, 2}), Shape{2, 3}));
  EXPECT_TRUE(
      haveSamePlacement(parse("nchw"), parse("nhwc"), Shape{2, 1, 3, 3}));
  EXPECT_FALSE(haveSamePlacement(parse("ab"), parse("aB4b"), Shape{1, 3}));
  EXPECT_FALSE(
      haveSamePlacement(parse("ab"), parse("aB4b"), Shape{2, kDynamic}));
  EXPECT_FALSE(
      haveSamePlacement(parse("ab"), parse("ba"), Shape{kDynamic, kDynamic}));
  EXPECT_TRUE(haveSamePlacement(parse("a"), parse("a", {}, 0), Shape{4}));
  Layout unknown = parse("a", {kDynamic});
  EXPECT_FALSE(haveSamePlacement(unknown, unknown, Shape{4}));
}

TEST(Defaults, DestinationIsDense) {
  EXPECT_EQ(inferDestinationLayout(parse("abc", {100, 1, 10}, 7)),
            parse("acb"));
  std::vector<Layout> sources = {parse("ba"), parse("aB8b"), parse("Ab4a")};
  EXPECT_EQ(inferSumLayout(sources), parse("aB8b"));
  EXPECT_EQ(inferSumLayout(std::span(sources).first(1)), parse("ba"));
}

class RandomLayouts : public testing::TestWithParam<unsigned> {};

TEST_P(RandomLayouts, DenseLayoutFillsItsBufferOnce) {
  std::mt19937 random(GetParam());
  for (int trial = 0; trial < 300; ++trial) {
    Shape shape = drawShape(random);
    Layout layout = drawLayout(random, static_cast<int>(shape.size()));
    ASSERT_TRUE(layout.verify(shape, 8));
    EXPECT_EQ(parse(layout.getTag()), layout);
    Shape offsets = getOffsets(layout, shape, layout.getPaddedShape(shape));
    std::set<int64_t> distinct(offsets.begin(), offsets.end());
    EXPECT_EQ(std::ssize(distinct), layout.getByteSize(shape, 8));
    EXPECT_EQ(*distinct.rbegin() + 1, std::ssize(offsets));
  }
}

TEST_P(RandomLayouts, EquivalenceAgreesWithEveryOffset) {
  std::mt19937 random(GetParam());
  for (int trial = 0; trial < 2000; ++trial) {
    Shape shape = drawShape(random);
    Layout lhs = drawLayout(random, static_cast<int>(shape.size()));
    Layout rhs = drawLayout(random, static_cast<int>(shape.size()));
    Shape padded = lhs.getPaddedShape(shape);
    bool same =
        padded == rhs.getPaddedShape(shape) &&
        getOffsets(lhs, shape, padded) == getOffsets(rhs, shape, padded);
    EXPECT_EQ(haveSamePlacement(lhs, rhs, shape), same)
        << lhs.getTag() << " " << rhs.getTag();
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLayouts, testing::Values(1, 2, 3));

} // namespace
} // namespace gpuprim
