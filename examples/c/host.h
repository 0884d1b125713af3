// Stands for your program: it has an OpenCL queue and buffers of its own.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <gpuprim-c/Bundle.h>

enum { ROWS = 2, COLUMNS = 4 };

struct Host {
  cl_platform_id platform;
  cl_device_id device;
  cl_context context;
  cl_command_queue queue;
  /// In Intel's unified shared memory, for scale.mlir.
  float *x, *factors, *result;
};

/// Takes the first device of the first platform, and fills `x` and `factors`.
struct Host open_host(void);
void print_result(const struct Host *host);
void close_host(const struct Host *host);

/// Finds a function of Intel's extension for unified shared memory.
#define EXTENSION(host, name)                                                  \
  ((name##_fn)clGetExtensionFunctionAddressForPlatform((host)->platform, #name))

/// These end the program if a call failed.
void check(gpuprim_status status);
void check_cl(cl_int code);
