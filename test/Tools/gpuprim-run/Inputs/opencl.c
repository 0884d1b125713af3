// Stands in for OpenCL's loader, with two platforms of one GPU each and an
// empty one. It fails the call that FAIL_AT counts, and opens nothing.
// BROKEN is a code that the empty platform always fails with.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char names[][8] = {"", "First", "Second"};

static int fails(void) {
  static int calls;
  return calls++ == atoi(getenv("FAIL_AT"));
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *found, cl_uint *count) {
  if (fails())
    return CL_OUT_OF_RESOURCES;
  for (cl_uint i = 0; i < room; ++i)
    found[i] = (cl_platform_id)names[i];
  if (count)
    *count = 3;
  return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type,
                      cl_uint room, cl_device_id *found, cl_uint *count) {
  if (fails())
    return CL_OUT_OF_RESOURCES;
  if (platform == (cl_platform_id)names[0])
    return getenv("BROKEN") ? atoi(getenv("BROKEN")) : CL_DEVICE_NOT_FOUND;
  if (found)
    *found = (cl_device_id)platform;
  if (count)
    *count = 1;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info property,
                       size_t room, void *value, size_t *size) {
  static const cl_device_type gpu = CL_DEVICE_TYPE_GPU;
  static const char features[] = "SPIR-V cl_khr_fp16 "
                                 "cl_intel_unified_shared_memory "
                                 "cl_intel_required_subgroup_size";
  if (fails())
    return CL_OUT_OF_RESOURCES;
  const void *answer = features;
  size_t bytes = sizeof features;
  if (property == CL_DEVICE_TYPE || property == CL_DEVICE_NAME) {
    answer = property == CL_DEVICE_TYPE ? (const void *)&gpu : device;
    bytes = 8;
  } else if (property != CL_DEVICE_IL_VERSION &&
             property != CL_DEVICE_EXTENSIONS) {
    return CL_INVALID_VALUE;
  }
  if (value)
    memcpy(value, answer, bytes);
  if (size)
    *size = bytes;
  return CL_SUCCESS;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                               const char *name) {
  fprintf(stderr, "opening %s\n", (const char *)platform);
  exit(0);
}
