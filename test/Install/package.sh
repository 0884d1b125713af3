# RUN: %{installed} %s %{source} %{build}

# Nothing in the package leads back to the checkout.
not grep -rF -e "$1" -e "$2" ~/.local/lib/cmake ~/.local/include --exclude='*.inc'
readelf --dynamic ~/.local/bin/* ~/.local/lib/*.so | not grep -F "$2"

# The runtime needs no LLVM, whether to configure or to load.
readelf --dynamic ~/.local/lib/libgpuprim.so | not grep -e libLLVM -e libMLIR
mkdir ~/user
cat > ~/user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(User C)
find_package(GPUPrim REQUIRED COMPONENTS ${components})
END
configure() {
  cmake -S ~/user -B ~/build -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON -Dcomponents="$1"
}
configure 'Runtime;Compiler'
configure Pipeline 2> ~/error && exit 1
grep 'The component Pipeline is not available' ~/error

# A release serves those who ask for an earlier one.
sed -i 's/(GPUPrim /&0.0 /' ~/user/CMakeLists.txt
configure Runtime

# As a subproject, gpuprim has the same targets. Building them again takes minutes.
cat > ~/user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(User CXX)
add_subdirectory(${source} gpuprim)
add_executable(user ${source}/examples/compiler/main.cpp)
target_link_libraries(user GPUPrim::Compiler GPUPrim::Dialect GPUPrim::Mgpu GPUPrim::Pipeline)
END
cmake -S ~/user -B ~/subproject -G Ninja -Dsource="$1"
cmake --build ~/subproject -- -n
