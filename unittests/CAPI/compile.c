// Compiles and runs MLIR in memory, from C, with both libraries in one process.

#include "gpuprim-c/Compiler.h"
#include "gpuprim-c/Launcher.h"
#include "gpuprim-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

static const char source[] =
    "func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> {\n"
    "  %y = gpuprim.eltwise relu %x : tensor<3xf32> -> tensor<3xf32>\n"
    "  return %y : tensor<3xf32>\n"
    "}\n"
    "This text lies past the size that is given.";

static void expect(bool holds, const char *condition) {
  if (holds)
    return;
  fprintf(stderr, "failed: %s\n%s\n", condition, gpuprim_last_error());
  exit(1);
}

static gpuprim_bundle *compile(gpuprim_compiler *compiler) {
  const char *targets[] = {"xe-hpc", "xe-xyz"};
  gpuprim_compile_options options = {.struct_size = sizeof options,
                                     .target_count = 2,
                                     .targets = targets,
                                     .source_name = "relu.mlir"};
  gpuprim_compilation compiled = {.struct_size = sizeof compiled};
  size_t bytes = strstr(source, "This") - source;
  EXPECT(gpuprim_compile(compiler, source, bytes, &options, &compiled) ==
         GPUPRIM_INVALID_ARGUMENT);
  EXPECT(strstr(gpuprim_compiler_last_error(compiler), "xe-xyz"));

  targets[1] = "xe2";
  EXPECT(gpuprim_compile(compiler, source, strlen(source), &options,
                         &compiled) == GPUPRIM_BUILD_FAILED);
  EXPECT(strstr(gpuprim_compiler_last_error(compiler), "relu.mlir:5:"));
  EXPECT(!compiled.bundle);

  EXPECT(!gpuprim_compile(compiler, source, bytes, &options, &compiled));
  EXPECT(strstr(compiled.explanation, "xe2"));
  gpuprim_bundle *bundle = NULL;
  EXPECT(!gpuprim_bundle_load(compiled.bundle, compiled.bundle_bytes, &bundle));
  return bundle;
}

int main(void) {
  gpuprim_compiler *compiler = NULL;
  EXPECT(!gpuprim_compiler_create(&compiler));
  gpuprim_bundle *bundle = compile(compiler);
  gpuprim_compiler_release(compiler);

  gpuprim_device *device = NULL;
  EXPECT(!gpuprim_device_open("opencl", GPUPRIM_DEVICE_BUILD_QUICKLY, &device));
  gpuprim_executable *executable = NULL;
  EXPECT(!gpuprim_executable_load(device, bundle, NULL, &executable));
  gpuprim_device_release(device);
  gpuprim_bundle_release(bundle);

  float x[] = {-1, 2, 3}, y[] = {9, 9, 9};
  gpuprim_buffer in = {x, sizeof x}, out = {y, sizeof y};
  gpuprim_call call = {sizeof call, 1, &in, 1, &out};
  EXPECT(!gpuprim_run(executable, &call));
  EXPECT(y[0] == 0 && y[1] == 2 && y[2] == 3);
  gpuprim_executable_release(executable);
  return 0;
}
