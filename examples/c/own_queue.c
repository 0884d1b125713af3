// Runs the bundle of scale.mlir on the program's own queue and buffers.

#include "host.h"

#include <gpuprim-c/Runtime.h>

#include <stdio.h>

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: own-queue BUNDLE\n", stderr);
    return 2;
  }
  struct Host host = open_host();

  gpuprim_device *device;
  gpuprim_bundle *bundle;
  gpuprim_executable *executable;
  check(gpuprim_device_adopt_opencl(host.context, host.device, 0, &device));
  check(gpuprim_bundle_load_file(argv[1], &bundle));
  check(gpuprim_executable_load(device, bundle, "scale", &executable));

  int64_t dims[] = {ROWS, COLUMNS};
  gpuprim_shape shapes[] = {{.rank = 2, .dims = dims}, {0}};
  gpuprim_buffer arguments[] = {{host.x, sizeof(float[ROWS][COLUMNS])},
                                {host.factors, sizeof(float[COLUMNS])}};
  gpuprim_buffer result = {host.result, sizeof(float[ROWS][COLUMNS])};
  gpuprim_call call = {.struct_size = sizeof call,
                       .argument_count = 2,
                       .arguments = arguments,
                       .result_count = 1,
                       .results = &result,
                       .shapes = shapes};
  gpuprim_queue queue = {.struct_size = sizeof queue, .handle = host.queue};
  check(gpuprim_enqueue(executable, &call, &queue));
  check_cl(clFinish(host.queue));
  print_result(&host);

  gpuprim_executable_release(executable);
  gpuprim_bundle_release(bundle);
  gpuprim_device_release(device);
  close_host(&host);
  return 0;
}
