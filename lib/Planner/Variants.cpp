// Makes assumptions about run-time sizes, and the guards that check them.
#include "Variants.h"

#include "Tiling.h"

namespace gpuprim {

namespace {

void replace(Variant &variant, const AtomRef &product,
             const IndexExpr &replacement) {
  variant.space.rewrite([&](const IndexExpr &expr) {
    return replaceProduct(expr, product, replacement);
  });
}

/// Assumes that `multiple`, a power of two, divides each term of `expr`.
void assumeMultiple(Variant &variant, IndexExpr expr, int64_t multiple) {
  for (const auto &[coefficient, atom] : expr.terms()) {
    int64_t missing = multiple / std::min(multiple, getAlignment(coefficient));
    if (missing == 1)
      continue;
    IndexExpr value(Term{1, atom});
    variant.guard *= isAtMost(floorMod(value, missing), 0);
    replace(variant, atom, floorDiv(value, missing) * missing);
  }
}

/// Assumes that the innermost digit is dense and that all rows are aligned.
void assumeAligned(Variant &variant, const Access &access, int64_t bytes) {
  if (access.digits.empty())
    return;
  if (IndexExpr stride = access.digits[0].stride;
      stride.asAtom() && stride.asAtom()->kind == Atom::Kind::Symbol) {
    variant.guard *= isAtMost(stride, 1) * isAtMost(1, stride);
    replace(variant, stride.terms().front().atom, 1);
  }
  int64_t elements = std::max<int64_t>(bytes * 8 / access.elementBits, 1);
  assumeMultiple(variant, access.base, elements);
  for (size_t digit = 1; digit < access.digits.size(); ++digit) {
    // A static stride that is misaligned leaves nothing to gain.
    const IndexExpr &stride = access.digits[digit].stride;
    if (stride.isConstant() && stride.constant() >= maxAlignment &&
        stride.constant() % elements != 0)
      return;
    assumeMultiple(variant, stride, elements);
  }
}

} // namespace

std::vector<Variant> listVariants(const Space &space, const Target &target) {
  Variant aligned{space};
  for (const Access &output : aligned.space.outputs)
    assumeAligned(aligned, output, vectorBytes);
  for (const Access &input : aligned.space.inputs)
    if (aligned.space.isLarge(input))
      assumeAligned(aligned, input, vectorBytes);
  aligned.space.mergeCommonAxes();

  std::vector<Variant> variants;
  if (!aligned.guard.isConstant())
    variants.push_back(std::move(aligned));
  variants.push_back({space});
  return variants;
}

IndexExpr fitsIn32Bits(const Space &space) {
  // The margin is for the tiles that hang over a tensor's end.
  constexpr int64_t limit = (int64_t{1} << 31) - (int64_t{1} << 24);
  IndexExpr fits = 1;
  for (const std::vector<Access> *accesses : {&space.outputs, &space.inputs})
    for (const Access &access : *accesses)
      fits *= isBelow(access.bufferBytes,
                      access.elementBits < 8 ? limit / 2 : limit);
  for (const Reduction::Trailer &trailer : space.trailers)
    fits *= isBelow(
        substitute(trailer.byteOffset, ~VariableSet{0},
                   [&](int axis) { return space.axes[axis].extent - 1; }),
        limit);
  return fits;
}

} // namespace gpuprim
