// Opens an OpenCL device with no help from gpuprim.

#include "host.h"

#include <stdio.h>
#include <stdlib.h>

void check(gpuprim_status status) {
  if (status == GPUPRIM_OK)
    return;
  fprintf(stderr, "%s\n", gpuprim_last_error());
  exit(1);
}

void check_cl(cl_int code) {
  if (code == CL_SUCCESS)
    return;
  fprintf(stderr, "an OpenCL call failed with %d\n", code);
  exit(1);
}

static float *allocate(const struct Host *host, size_t count) {
  clSharedMemAllocINTEL_fn allocate_shared =
      EXTENSION(host, clSharedMemAllocINTEL);
  if (!allocate_shared) {
    fputs("the first OpenCL platform lacks unified shared memory\n", stderr);
    exit(1);
  }
  cl_int code = CL_SUCCESS;
  float *memory = allocate_shared(host->context, host->device, NULL,
                                  count * sizeof(float), 64, &code);
  check_cl(code);
  return memory;
}

struct Host open_host(void) {
  struct Host host = {0};
  if (clGetPlatformIDs(1, &host.platform, NULL) != CL_SUCCESS) {
    fputs("found no OpenCL platform; OCL_ICD_VENDORS can name a driver\n",
          stderr);
    exit(1);
  }
  check_cl(
      clGetDeviceIDs(host.platform, CL_DEVICE_TYPE_ALL, 1, &host.device, NULL));
  cl_int code = CL_SUCCESS;
  host.context = clCreateContext(NULL, 1, &host.device, NULL, NULL, &code);
  check_cl(code);
  host.queue = clCreateCommandQueueWithProperties(host.context, host.device,
                                                  NULL, &code);
  check_cl(code);

  host.x = allocate(&host, ROWS * COLUMNS);
  host.factors = allocate(&host, COLUMNS);
  host.result = allocate(&host, ROWS * COLUMNS);
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    host.x[i] = (float)(i + 1);
  for (int i = 0; i < COLUMNS; ++i)
    host.factors[i] = (float)(10 * (i + 1));
  return host;
}

void print_result(const struct Host *host) {
  for (int i = 0; i < ROWS * COLUMNS; ++i)
    printf("%g%c", host->result[i], (i + 1) % COLUMNS ? ' ' : '\n');
}

void close_host(const struct Host *host) {
  clMemFreeINTEL_fn free_memory = EXTENSION(host, clMemFreeINTEL);
  check_cl(free_memory(host->context, host->x));
  check_cl(free_memory(host->context, host->factors));
  check_cl(free_memory(host->context, host->result));
  check_cl(clReleaseCommandQueue(host->queue));
  check_cl(clReleaseContext(host->context));
}
