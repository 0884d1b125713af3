// Finds the integers of a body that are affine functions of the index.
#pragma once

#include "Draft.h"

namespace mlir::gpuprim {

class AffineForms {
public:
  /// `owner` is the op being imported. What it captures is the same for every
  /// element.
  AffineForms(Draft &draft, Operation *owner) : draft(draft), owner(owner) {}

  void bind(Value value, AffineExpr form) { forms[value] = form; }

  /// What `value` equals when read as signed, or null.
  AffineExpr find(Value value, int depth = 0);

  bool isCaptured(Value value) const;

private:
  AffineExpr derive(Operation *op, ArrayRef<AffineExpr> operands);
  AffineExpr substitute(AffineExpr expr, unsigned numDims,
                        ArrayRef<AffineExpr> operands);
  AffineExpr combine(AffineExprKind kind, AffineExpr lhs, AffineExpr rhs);
  AffineExpr findSelected(Operation *select, int depth);
  bool isNatural(AffineExpr expr) const;
  bool isManageable(AffineExpr expr) const;
  bool fits(AffineExpr expr, Type type) const;

  Draft &draft;
  Operation *owner;
  DenseMap<Value, AffineExpr> forms;
};

} // namespace mlir::gpuprim
