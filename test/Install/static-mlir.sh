# A project that links MLIR's static libraries gets no second copy from gpuprim.
# RUN: %{installed} %s %{source}

export LDFLAGS="${LDFLAGS:-} -fuse-ld=lld"
cmake -S "$1/test/Install/Inputs/static" -B ~/build -G Ninja -DGPUPRIM_SOURCE="$1" \
  -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
cmake --build ~/build
cd ~/build

readelf --dynamic with-nvptx | not grep libMLIR
./with-nvptx xe-hpc | grep -c gpu.launch_func
./with-nvptx sm_90 | grep -c '\.target sm_90'

nm without-nvptx | not grep LLVMInitializeNVPTX
./without-nvptx xe-hpc | grep -c gpu.launch_func
not ./without-nvptx sm_90 2>&1 | grep "built without LLVM's NVPTX back end"
