// The one op that every primitive becomes, and the scalar ops of its body.
#ifndef GPUPRIM_FUSED_OPS_TD
#define GPUPRIM_FUSED_OPS_TD

include "gpuprim/Dialect/IR/Attributes.td"
include "gpuprim/Dialect/IR/Enums.td"
include "mlir/IR/BuiltinAttributes.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def GPUPrim_IntegerSetArrayAttr
    : TypedArrayAttrBase<IntegerSetAttr, "IntegerSet array attribute">;

def GPUPrim_DimGroupsAttr
    : TypedArrayAttrBase<I64ArrayAttr, "array of arrays of dims">;
def GPUPrim_WritesAttr
    : TypedArrayAttrBase<GPUPrim_DimGroupsAttr, "dims for each output">;

def GPUPrim_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat]>;
def GPUPrim_KeyedTensor : UnrankedTensorOf<[GPUPrim_Scalar]>;

def GPUPrim_FusedOp : GPUPrim_TensorOp<"fused", [IsolatedFromAbove,
    AttrSizedOperandSegments, DestinationStyleOpInterface]> {
  let summary = "Computes the elements of tensors from elements of others";
  let description = [{
    For each point of its domain, reads one element of each input, runs the
    body, and stores what it yields. Padding becomes zero, compensation
    trailers are filled from the stored values, and bytes that the layout does
    not address keep those of the `outs` operand. To read an output's old
    values, list it in `ins` too.

    An input's map leads from the point to its own logical index; a broadcast
    dim is the constant 0. Outside its set, if it has one, the input is not
    read and the body's argument is arbitrary. That and `inside` express
    padding and concatenation.

    ```mlir
    %r = gpuprim.fused ins(%x, %s : tensor<8x64xf16>, tensor<1x64xf32>)
        outs(%empty : tensor<8x64xi8, #gpuprim.layout<ba>>)
        maps [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (0, d1)>] {
    ^bb0(%value: f16, %scale: f32):
      %wide = arith.extf %value : f16 to f32
      %scaled = arith.mulf %wide, %scale : f32
      %narrow = gpuprim.convert %scaled : f32 to i8
      gpuprim.yield %narrow : i8
    } -> tensor<8x64xi8, #gpuprim.layout<ba>>
    ```

    The domain is the outputs' shape, unless `domain` gives it. Then `writes`
    lists, for each dim of each output, the domain's dims that count through
    it, outermost first. A point that falls past an output's end is not stored.
    `over` names the dims that `gpuprim.reduce` combines. The points that differ
    only along those are a row. This op finds the largest of each 32 columns:

    ```mlir
    %top = gpuprim.fused ins(%x : tensor<?x128xf32>)
        outs(%empty : tensor<?x4xf32>)
        domain [%rows, 4, 32] writes [[[0], [1]]] over [2]
        maps [affine_map<(t, g, k) -> (t, g * 32 + k)>] {
    ^bb0(%value: f32):
      %lowest = arith.constant 0xFF800000 : f32
      %max = gpuprim.reduce %value init(%lowest) : (f32) -> f32 {
      ^bb0(%a: f32, %b: f32):
        %larger = arith.maximumf %a, %b : f32
        gpuprim.yield %larger : f32
      }
      gpuprim.yield %max : f32
    } -> tensor<?x4xf32>
    ```

    The verifier enforces these rules, as far as shapes are static:

    - C1. There is at least one output, and each result has its output's type.
    - C2. A buffer can hold each input, and a kernel can write each output.
    - C3. Without `domain`, all outputs share one shape.
    - C4. Each input has a map, with a result for each of its dims. With
      `where`, each also has a set.
    - C5. Maps and sets, also in the body, have a dim for each dim of the
      domain. They have no symbols, or one for the extent of each dim and then
      one for each operand of `symbols`. Those operands must not be negative.
    - C6. Their divisors are positive, and their arithmetic fits in 64 bits.
    - C7. Inside its set, an input's map stays within its shape.
    - C8. The body takes an element of each input, and yields one for each
      output. Integers are signless there. An input that is gathered from and
      an output that is scattered to have the type `tensor<*x...>` instead.
    - C9. The body holds only scalar `arith` and `math` ops, `cf.assert`, and
      the ops of this page.
    - C10. An output names a dim at most once, and its dims cover its shape.
      One that a key indexes names none. Unless it is scattered to, an output
      may leave out only dims that its value does not depend on: all of `over`,
      and any with a static extent above 0.
    - C11. An output with padding, trailers or 4-bit elements leads the op: it
      is not scattered to, it names every dim, and the body has no ordered
      reduction. All such outputs have one shape, layout and list of dims. With
      padding or trailers, that shape and list are the domain's own, and
      trailers exclude `over`. With 4-bit elements and any other list, the
      output is dense, and the dim that it steps through fastest has an even,
      static extent. With `over`, its innermost dim or block needs one too.
  }];
  let arguments = (ins Variadic<GPUPrim_Tensor>:$inputs,
                       Variadic<GPUPrim_Tensor>:$outputs,
                       Variadic<Index>:$symbols,
                       Variadic<Index>:$extents,
                       Variadic<GPUPrim_Scalar>:$scalars,
                       AffineMapArrayAttr:$maps,
                       OptionalAttr<GPUPrim_IntegerSetArrayAttr>:$sets,
                       OptionalAttr<DenseI64ArrayAttr>:$domain,
                       OptionalAttr<GPUPrim_WritesAttr>:$writes,
                       OptionalAttr<DenseI64ArrayAttr>:$over);
  let results = (outs Variadic<GPUPrim_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`ins` `(` $inputs^ `:` type($inputs) `)`)?
    `outs` `(` $outputs `:` type($outputs) `)` (`symbols` `(` $symbols^ `)`)?
    (`scalars` `(` $scalars^ `:` type($scalars) `)`)?
    (`domain` custom<DynamicIndexList>($extents, $domain) `writes` $writes^)?
    (`over` $over^)? `maps` $maps (`where` $sets^)?
    attr-dict-with-keyword $region `->` type($results)
  }];
  let builders = [
    // The body gets its arguments, and no ops. A null set always holds.
    OpBuilder<(ins "::mlir::ValueRange":$inputs, "::mlir::ValueRange":$outputs,
                   "::llvm::ArrayRef<::mlir::AffineMap>":$maps,
                   CArg<"::llvm::ArrayRef<::mlir::IntegerSet>", "{}">:$sets,
                   CArg<"::mlir::ValueRange", "{}">:$symbols,
                   CArg<"const Iteration &", "{}">:$iteration,
                   CArg<"::mlir::ValueRange", "{}">:$scalars)>
  ];
  let extraClassDeclaration = [{
    ::mlir::Block *getBody() { return &getRegion().front(); }

    ::mlir::AffineMap getMap(unsigned input) {
      return ::mlir::cast<::mlir::AffineMapAttr>(getMaps()[input]).getValue();
    }

    /// Where the input is read. Null if that is everywhere.
    ::mlir::IntegerSet getSet(unsigned input);

    /// A type whose shape is the domain. Without `domain`, it is the first
    /// output's.
    ::mlir::RankedTensorType getIterationType();

    /// The `domain`, `writes` and `over` clauses, as the builder takes them.
    Iteration getIteration();

    /// The output's entry of `writes`, which by default is each dim in turn.
    DimGroups getWrittenDims(unsigned output);

    ::llvm::ArrayRef<int64_t> getReducedDims() {
      return getOver().value_or(::llvm::ArrayRef<int64_t>());
    }

    /// The op that reads the input or writes the output by keys, or null.
    GatherOp getGather(unsigned input);
    ScatterOp getScatter(unsigned output);

    /// Whether each point gives its own element of each output, whatever the
    /// other points hold. The body can then be computed for any part of them.
    bool isPointwise();

    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return getOutputsMutable();
    }
  }];
  let useCustomPropertiesEncoding = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def GPUPrim_YieldOp : GPUPrim_Op<"yield",
    [Pure, Terminator, ParentOneOf<["FusedOp", "ReduceOp"]>]> {
  let summary = "Gives what a fused op stores, or what a reduction carries on";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def GPUPrim_ReduceOp : GPUPrim_Op<"reduce", [Pure, IsolatedFromAbove,
    AttrSizedOperandSegments, HasParent<"FusedOp">,
    AllTypesMatch<["inits", "results"]>]> {
  let summary = "Combines values over a row of a fused op";
  let description = [{
    The region takes the results so far and then `values`, and yields the next
    results. They start as `inits`, which must be the same throughout a row.
    Every point of the row sees the final results.

    By default the points are combined in any grouping and order, though in the
    same one on every run. So the region must be associative and commutative,
    `inits` must be its identity, and `values` and the results have the same
    types: `i32`, `i64`, `f32` or `f64`.

    With `ordered`, one work-item takes a row's points one after another, the
    last dim fastest. That is right for any region, and slow for long rows.

    Fusion sets `summary` to `"squares"` or `"exponentials"` on the reductions
    that it makes for long rows. A kernel then combines many points at once by
    the formula that the region has for two. An argmax may say
    `"first_largest"`, if its region gives the `maximumf` of a float, and the
    least signed label among the points that equal it or are NaN.

    ```mlir
    %sum = gpuprim.reduce %x init(%minus_zero) : (f32) -> f32 {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      gpuprim.yield %c : f32
    }
    ```
  }];
  let arguments = (ins Variadic<GPUPrim_Scalar>:$values,
                       Variadic<GPUPrim_Scalar>:$inits, UnitAttr:$ordered,
                       OptionalAttr<StrAttr>:$summary);
  let results = (outs Variadic<GPUPrim_Scalar>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`ordered` $ordered^)? $values `init` `(` $inits `)` `:`
    `(` (`)`) : (`` type($values)^ `)`)? `->` type($results)
    attr-dict-with-keyword $region
  }];
  let builders = [
    // The region gets its arguments, and no ops.
    OpBuilder<(ins "::mlir::ValueRange":$values, "::mlir::ValueRange":$inits,
                   CArg<"bool", "false">:$ordered)>
  ];
  let skipDefaultBuilders = 1;
  let extraClassDeclaration = [{
    ::mlir::Block *getBody() { return &getRegion().front(); }
  }];
  let hasRegionVerifier = 1;
}

// Each belongs to one operand of the fused op. With the effect of an assertion,
// upstream's passes neither erase nor merge them.
class GPUPrim_KeyedOp<string mnemonic, list<Trait> traits>
    : GPUPrim_Op<mnemonic, traits # [MemoryEffects<[MemWrite]>,
          AttrSizedOperandSegments, HasParent<"FusedOp">]>;

def GPUPrim_GatherOp : GPUPrim_KeyedOp<"gather", [
    TypesMatchWith<"the result is an element of the input", "input", "result",
        "::mlir::cast<::mlir::TensorType>($_self).getElementType()">]> {
  let summary = "Reads an input of a fused op at computed indices";
  let description = [{
    `keys` index the input's `dims`, where its map has the constant 0. The map
    gives the other dims. Each such input has exactly one `gather`.

    A key outside its dim reads nothing, and the launch reports it as a fault
    of `origin`. Where `mask` is false or the input's set fails, the keys are
    not checked, nothing is read, and the result is arbitrary.

    ```mlir
    %element = gpuprim.gather %table[%token] dims [0] : tensor<*xf16>
    ```
  }];
  let arguments = (ins GPUPrim_KeyedTensor:$input, Variadic<I64>:$keys,
                       Optional<I1>:$mask, DenseI64ArrayAttr:$dims,
                       OptionalAttr<StrAttr>:$origin);
  let results = (outs GPUPrim_Scalar:$result);
  let assemblyFormat = [{
    $input `[` $keys `]` `dims` $dims (`if` $mask^)? attr-dict `:` type($input)
  }];
}

def GPUPrim_ScatterOp : GPUPrim_KeyedOp<"scatter", [
    TypesMatchWith<"the value is an element of the output", "result", "value",
        "::mlir::cast<::mlir::TensorType>($_self).getElementType()">]> {
  let summary = "Stores to an output of a fused op at computed indices";
  let description = [{
    The result is yielded for one output, and has no other use. `keys` index
    that output's `dims`, and `writes` gives the other dims. Elements that no
    point stores keep the values of the `outs` operand. If several points store
    one element, it gets the value of any one of them.

    A key outside its dim stores nothing, and the launch reports it as a fault
    of `origin`. Where `mask` is false, the point is skipped with no check.

    ```mlir
    %cache = gpuprim.scatter %value[%slot] dims [0] if %is_used : tensor<*xf16>
    ```
  }];
  let arguments = (ins GPUPrim_Scalar:$value, Variadic<I64>:$keys,
                       Optional<I1>:$mask, DenseI64ArrayAttr:$dims,
                       OptionalAttr<StrAttr>:$origin);
  let results = (outs GPUPrim_KeyedTensor:$result);
  let assemblyFormat = [{
    $value `[` $keys `]` `dims` $dims (`if` $mask^)? attr-dict `:` type($result)
  }];
}

def GPUPrim_ScalarOp : GPUPrim_Op<"scalar", [Pure, HasParent<"FusedOp">]> {
  let summary = "One of the `scalars` of a fused op";
  let description = [{
    The host gives the value at each launch, so a new one needs no new kernel.
    It has at most 64 bits.

    ```mlir
    %epsilon = gpuprim.scalar 0 : f32
    ```
  }];
  let arguments = (ins I64Attr:$number);
  let results = (outs GPUPrim_Scalar:$result);
  let assemblyFormat = "$number attr-dict `:` type($result)";
}

def GPUPrim_IndexOp : GPUPrim_Op<"index", [Pure, HasParent<"FusedOp">]> {
  let summary = "A function of the index that a fused op is computing";
  let description = [{
    The map has one result, and the dims and symbols of the fused op's maps.

    ```mlir
    %position = gpuprim.index affine_map<(d0, d1) -> (d0 * 64 + d1)>
    ```
  }];
  let arguments = (ins AffineMapAttr:$map);
  let results = (outs I64:$result);
  let assemblyFormat = "$map attr-dict";
}

def GPUPrim_InsideOp : GPUPrim_Op<"inside", [Pure, HasParent<"FusedOp">]> {
  let summary = "Whether the index that a fused op is computing is in a set";
  let description = [{
    The set has the dims and symbols of the fused op's maps.

    ```mlir
    %isData = gpuprim.inside affine_set<(d0, d1) : (d1 >= 3, d1 <= 226)>
    ```
  }];
  let arguments = (ins IntegerSetAttr:$set);
  let results = (outs I1:$result);
  let assemblyFormat = "$set attr-dict";
}

class GPUPrim_ScalarOrVectorOf<list<Type> types>
    : AnyTypeOf<!listconcat(types, [FixedVectorOfNonZeroRankOf<types>])>;

def GPUPrim_ConvertOp : GPUPrim_Op<"convert",
    [Pure, SameOperandsAndResultShape]> {
  let summary = "Rounds a value to an element type";
  let description = [{
    Rounds once, to nearest with ties to even. Integers saturate and NaN gives
    0; they are signed unless the op says `unsigned`. Floats overflow as their
    format does, but with `saturate` an 8-bit float is clamped to its finite
    range. `f8E8M0FNU` keeps the exponent, and drops the rest.

    ```mlir
    %byte = gpuprim.convert unsigned %x : f32 to i8
    %fp8 = gpuprim.convert saturate %x : f32 to f8E4M3FN
    ```
  }];
  let arguments = (ins GPUPrim_ScalarOrVectorOf<[F32, F64]>:$input,
                       UnitAttr:$isUnsigned, UnitAttr:$saturate);
  let results =
      (outs GPUPrim_ScalarOrVectorOf<[AnySignlessInteger, AnyFloat]>:$result);
  let assemblyFormat = [{
    (`unsigned` $isUnsigned^)? (`saturate` $saturate^)? $input attr-dict
    `:` type($input) `to` type($result)
  }];
  let hasVerifier = 1;
}

class GPUPrim_ShapedLikeResult<string operand, string element>
    : TypesMatchWith<operand # " has the result's shape", "result", operand,
          "::mlir::gpuprim::withElementType($_self, "
          "::mlir::Builder($_self.getContext()).get" # element # "Type())">;

def GPUPrim_StochasticRoundOp : GPUPrim_Op<"stochastic_round", [Pure,
    GPUPrim_ShapedLikeResult<"input", "F32">,
    GPUPrim_ShapedLikeResult<"seed", "I32">,
    GPUPrim_ShapedLikeResult<"index", "I64">]> {
  let summary = "Rounds up or down at random, to an 8-bit float";
  let description = [{
    Adds random bits to the mantissa bits that the result drops, truncates,
    clamps to the finite range, and flushes what is below the smallest normal
    to 0. NaN and infinity convert as usual. The bits come from Philox4x32-10,
    and depend only on `seed` and `index`.

    ```mlir
    %fp8 = gpuprim.stochastic_round %x, %seed, %position : f8E4M3FN
    ```
  }];
  let arguments = (ins GPUPrim_ScalarOrVectorOf<[F32]>:$input,
                       GPUPrim_ScalarOrVectorOf<[I32]>:$seed,
                       GPUPrim_ScalarOrVectorOf<[I64]>:$index);
  let results = (outs GPUPrim_ScalarOrVectorOf<[F8E5M2, F8E4M3FN]>:$result);
  let assemblyFormat =
      "$input `,` $seed `,` $index attr-dict `:` type($result)";
}

def GPUPrim_ActivationOp : GPUPrim_Op<"activation",
    [Pure, SameOperandsAndResultType]> {
  let summary = "One of the functions of `eltwise`, on a value";
  let description = [{
    ```mlir
    %y = gpuprim.activation relu %x {alpha = 0.1 : f32} : f32
    ```
  }];
  let arguments = (ins GPUPrim_ActivationKind:$kind,
                       GPUPrim_ScalarOrVectorOf<[F32, F64]>:$input,
                       GPUPrim_FunctionParameter:$alpha,
                       GPUPrim_FunctionParameter:$beta);
  let results = (outs GPUPrim_ScalarOrVectorOf<[F32, F64]>:$result);
  let assemblyFormat = "$kind $input attr-dict `:` type($result)";
  let hasVerifier = 1;
}

#endif // GPUPRIM_FUSED_OPS_TD
