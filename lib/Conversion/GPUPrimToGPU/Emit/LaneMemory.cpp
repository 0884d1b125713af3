// Emits the loads and stores of pieces, and packs and unpacks their lanes.
#include "LaneMemory.h"

#include "gpuprim/Dialect/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::gpuprim {

namespace {

/// The piece as its lanes, or as its bytes if those hold two lanes each.
Type getUnpackedType(Builder &builder, const Pieces &pieces) {
  int64_t bits = std::max<int64_t>(pieces.laneBits, 8);
  return getLanesType(builder.getIntegerType(bits),
                      pieces.getBytes() * 8 / bits);
}

/// Narrow lanes move as 32-bit words, which devices handle best.
Type getMemoryType(Builder &builder, const Pieces &pieces) {
  if (pieces.getBytes() >= 8 && pieces.laneBits < 32)
    return getLanesType(builder.getI32Type(), pieces.getBytes() / 4);
  return getUnpackedType(builder, pieces);
}

Value castBits(KernelBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return vector::BitCastOp::create(builder, cast<VectorType>(type), value);
}

Value concatenate(KernelBuilder &builder, ArrayRef<Value> parts) {
  if (parts.size() == 1 || countLanes(parts.front()) == 1)
    return joinLanes(builder, parts);
  Value low = concatenate(builder, parts.take_front(parts.size() / 2));
  Value high = concatenate(builder, parts.drop_front(parts.size() / 2));
  return vector::ShuffleOp::create(
      builder, low, high,
      llvm::to_vector(llvm::seq<int64_t>(2 * countLanes(low))));
}

Value emitBitInByte(KernelBuilder &builder, const Pieces::Piece &piece,
                    const IndexExpr &item) {
  return builder.createOrFold<arith::TruncIOp>(
      builder.getI8Type(), builder.emit(getAtItem(piece.bitInByte, item), 32));
}

/// May shift four bytes at a time, so that bits cross from one byte into the
/// next.
template <typename ShiftOp>
Value shiftBytes(KernelBuilder &builder, const Pieces &pieces, Value bytes,
                 Value bits) {
  int64_t words = countLanes(bytes) / 4;
  if (!pieces.shiftsWords || words < 2)
    return ShiftOp::create(
        builder, bytes,
        spread(builder,
               builder.createOrFold<arith::TruncIOp>(builder.getI8Type(), bits),
               countLanes(bytes)));
  Value shifted = ShiftOp::create(
      builder,
      castBits(builder, bytes, getLanesType(builder.getI32Type(), words)),
      spread(builder, bits, words));
  return castBits(builder, shifted, bytes.getType());
}

/// Brings each lane's half of a byte to the low half of a byte of its own.
Value unpackNibbles(KernelBuilder &builder, Value bytes, const Pieces &pieces,
                    const IndexExpr &item, const LaneKeys &keys) {
  if (pieces.width == 1) {
    // Fewer lanes belong to a wider result, and go on one by one.
    constexpr size_t manyLanes = 16;
    const IndexExpr &first = pieces.pieces.front().bitInByte;
    if (pieces.pieces.size() >= manyLanes && keys.keys.empty() &&
        llvm::all_of(pieces.pieces, [&](const Pieces::Piece &piece) {
          return piece.bitInByte == first;
        }))
      return shiftBytes<arith::ShRUIOp>(
          builder, pieces, bytes, builder.emit(getAtItem(first, item), 32));
    SmallVector<Value> shifts;
    for (const Pieces::Piece &piece : pieces.pieces) {
      keys.bind(builder, std::ssize(shifts));
      shifts.push_back(emitBitInByte(builder, piece, item));
    }
    return arith::ShRUIOp::create(builder, bytes, joinLanes(builder, shifts));
  }
  int64_t count = countLanes(bytes);
  Value high =
      shiftBytes<arith::ShRUIOp>(builder, pieces, bytes, builder.emit(4, 32));
  return pickLanes(
      builder, concatenate(builder, {bytes, high}), 2 * count,
      [&](int64_t lane) { return (lane / 2) + (lane % 2 * count); });
}

Value pickFromChunks(KernelBuilder &builder, ArrayRef<Value> chunks,
                     const Pieces &pieces, const IndexExpr &item) {
  Type type = builder.getIntegerType(pieces.laneBits);
  SmallVector<Value> lanes;
  for (auto [chunk, piece] : llvm::zip_equal(chunks, pieces.pieces)) {
    int64_t place =
        floorMod(getAtItem(piece.byteOffset, item), pieces.chunkBytes)
            .constant();
    Value word = getLane(builder, chunk, place / 4);
    lanes.push_back(builder.createOrFold<arith::TruncIOp>(
        type, builder.createOrFold<arith::ShRUIOp>(
                  word, builder.getConstant(word.getType(), place % 4 * 8))));
  }
  return joinLanes(builder, lanes);
}

Value packNibbles(KernelBuilder &builder, const Pieces &pieces, Value lanes) {
  int64_t count = countLanes(lanes) / 2;
  Value low =
      pickLanes(builder, lanes, count, [](int64_t byte) { return 2 * byte; });
  Value high = pickLanes(builder, lanes, count,
                         [](int64_t byte) { return (2 * byte) + 1; });
  return arith::OrIOp::create(
      builder, low,
      shiftBytes<arith::ShLIOp>(builder, pieces, high, builder.emit(4, 32)));
}

/// Puts `nibble` into the byte in memory, and returns that byte. There is no
/// race, since the plan gives its other half to no other work-item.
Value mergeNibble(KernelBuilder &builder, Value nibble, Value shift,
                  Value memory, Value offset) {
  Type byte = builder.getI8Type();
  Value old = LoadOp::create(builder, byte, memory, offset, 1);
  Value otherHalf =
      arith::ShRUIOp::create(builder, builder.getConstant(byte, 0xF0), shift);
  Value kept = arith::AndIOp::create(builder, old, otherHalf);
  return arith::OrIOp::create(builder, kept,
                              arith::ShLIOp::create(builder, nibble, shift));
}

} // namespace

Type getLanesType(Type element, int64_t lanes) {
  return lanes == 1 ? element : VectorType::get({lanes}, element);
}

Value spread(KernelBuilder &builder, Value value, int64_t lanes) {
  if (lanes == 1 || isa<VectorType>(value.getType()))
    return value;
  return builder.createOrFold<vector::BroadcastOp>(
      VectorType::get({lanes}, value.getType()), value);
}

Value joinLanes(KernelBuilder &builder, ValueRange lanes) {
  if (lanes.size() == 1)
    return lanes.front();
  return vector::FromElementsOp::create(
      builder,
      VectorType::get({static_cast<int64_t>(lanes.size())},
                      lanes.front().getType()),
      lanes);
}

Value getLane(KernelBuilder &builder, Value value, int64_t lane) {
  if (countLanes(value) == 1)
    return value;
  return vector::ExtractOp::create(builder, value, lane);
}

int64_t countLanes(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

Value pickLanes(KernelBuilder &builder, Value value, int64_t count,
                function_ref<int64_t(int64_t)> getSource) {
  if (count == 1)
    return getLane(builder, value, getSource(0));
  if (countLanes(value) == 1)
    return spread(builder, value, count);
  SmallVector<int64_t> mask =
      llvm::map_to_vector(llvm::seq<int64_t>(count), getSource);
  if (llvm::equal(mask, llvm::seq<int64_t>(countLanes(value))))
    return value;
  return vector::ShuffleOp::create(builder, value, value, mask);
}

void LaneKeys::bind(KernelBuilder &builder, int64_t lane) const {
  if (!keys.empty())
    builder.bindKeys(llvm::map_to_vector(
        keys, [&](Value key) { return getLane(builder, key, lane); }));
}

Value emitSafeOffset(KernelBuilder &builder, const IndexExpr &offset,
                     const IndexExpr &condition) {
  Value wanted = builder.emit(offset);
  if (condition == 1)
    return wanted;
  Value holds = builder.emitCondition(condition);
  return arith::SelectOp::create(builder, holds, wanted,
                                 builder.getConstant(wanted.getType(), 0));
}

SmallVector<Value> loadPieces(KernelBuilder &builder, Value memory,
                              const Pieces &pieces, const IndexExpr &item,
                              const IndexExpr &isNeeded, const LaneKeys &keys) {
  Type type = getMemoryType(builder, pieces);
  SmallVector<Value> loaded;
  DenseMap<Value, Value> loadedAt;
  for (const Pieces::Piece &piece : pieces.pieces) {
    // Choosing now would wait for the loads.
    if (piece.borrowing) {
      loaded.push_back(Value(loaded[piece.borrowing->before]));
      continue;
    }
    keys.bind(builder, std::ssize(loaded) * pieces.width);
    Value offset = emitSafeOffset(builder, getAtItem(piece.byteOffset, item),
                                  getAtItem(piece.condition, item) * isNeeded);
    Value &value = loadedAt[offset];
    if (!value)
      value = LoadOp::create(builder, type, memory, offset, pieces.alignment);
    loaded.push_back(value);
  }
  return loaded;
}

Value loadChunk(KernelBuilder &builder, Value memory, const IndexExpr &offset,
                const IndexExpr &last, int64_t bytes) {
  Value start = builder.emit(offset);
  if (isAtMost(0, offset) * isAtMost(offset, last) != 1) {
    unsigned bits =
        std::max(start.getType().getIntOrFloatBitWidth(),
                 builder.emit(last).getType().getIntOrFloatBitWidth());
    start = arith::MinUIOp::create(builder, builder.emit(offset, bits),
                                   builder.emit(last, bits));
  }
  return LoadOp::create(builder, getLanesType(builder.getI32Type(), bytes / 4),
                        memory, start, bytes);
}

Value unpackPieces(KernelBuilder &builder, ArrayRef<Value> loaded,
                   const Pieces &pieces, const IndexExpr &item,
                   const LaneKeys &keys) {
  if (pieces.chunkBytes != 0)
    return pickFromChunks(builder, loaded, pieces, item);
  Type type = getUnpackedType(builder, pieces);
  SmallVector<Value> parts;
  for (auto [value, piece] : llvm::zip_equal(loaded, pieces.pieces)) {
    Value part = value;
    if (const auto &borrowing = piece.borrowing)
      part = builder.createOrFold<arith::SelectOp>(
          spread(builder,
                 builder.emitCondition(getAtItem(borrowing->takesAfter, item)),
                 countLanes(value)),
          loaded[borrowing->after], loaded[borrowing->before]);
    parts.push_back(castBits(builder, part, type));
  }
  Value lanes = concatenate(builder, parts);
  return pieces.laneBits < 8 ? unpackNibbles(builder, lanes, pieces, item, keys)
                             : lanes;
}

void storePieces(KernelBuilder &builder, Value lanes, Value memory,
                 const Pieces &pieces, const IndexExpr &item,
                 const LaneKeys &keys) {
  int64_t first = 0;
  for (const Pieces::Piece &piece : pieces.pieces) {
    builder.emitWhen(getAtItem(piece.condition, item), [&] {
      keys.bind(builder, first);
      Value offset = builder.emit(getAtItem(piece.byteOffset, item));
      Value value = pickLanes(builder, lanes, pieces.width,
                              [&](int64_t lane) { return first + lane; });
      if (pieces.laneBits < 8 && pieces.width > 1)
        value = packNibbles(builder, pieces, value);
      else if (pieces.laneBits < 8)
        value = mergeNibble(builder, value, emitBitInByte(builder, piece, item),
                            memory, offset);
      value = castBits(builder, value, getMemoryType(builder, pieces));
      auto store = [&] {
        StoreOp::create(builder, value, memory, offset, pieces.alignment);
        return SmallVector<Value>();
      };
      // Alone in its branch, the store can take a predicate instead.
      if (keys.isValid)
        builder.emitRarely(getLane(builder, keys.isValid, first), {}, store);
      else
        store();
    });
    first += pieces.width;
  }
}

} // namespace mlir::gpuprim
