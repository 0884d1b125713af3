// Builds and launches the kernels of scale.mlir with OpenCL alone. gpuprim only
// reads the bundle.

#include "host.h"

#include <gpuprim-c/Launcher.h>

#include <stdio.h>

static cl_kernel build(const struct Host *host, const gpuprim_kernel *kernel) {
  cl_device_type type = 0;
  check_cl(
      clGetDeviceInfo(host->device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
  const char *flags = type & CL_DEVICE_TYPE_GPU
                          ? kernel->opencl_gpu_build_flags
                          : kernel->opencl_cpu_build_flags;
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithIL(host->context, kernel->code,
                                             kernel->code_bytes, &code);
  check_cl(code);
  check_cl(clBuildProgram(program, 1, &host->device, flags, NULL, NULL));
  cl_kernel built = clCreateKernel(program, kernel->name, &code);
  check_cl(code);
  check_cl(clReleaseProgram(program));
  return built;
}

static cl_int set_argument(const struct Host *host, cl_kernel built,
                           cl_uint index, const gpuprim_operand *operand) {
  clSetKernelArgMemPointerINTEL_fn set_pointer =
      EXTENSION(host, clSetKernelArgMemPointerINTEL);
  float *arguments[] = {host->x, host->factors};
  int32_t narrow = (int32_t)operand->value;
  switch (operand->kind) {
  case GPUPRIM_OPERAND_ARGUMENT:
    return set_pointer(built, index,
                       (char *)arguments[operand->index] + operand->value);
  case GPUPRIM_OPERAND_RESULT:
    return set_pointer(built, index, (char *)host->result + operand->value);
  case GPUPRIM_OPERAND_I32:
    return clSetKernelArg(built, index, sizeof narrow, &narrow);
  case GPUPRIM_OPERAND_I64:
    return clSetKernelArg(built, index, sizeof operand->value, &operand->value);
  default:
    // This function has no constant and no workspace.
    return CL_INVALID_ARG_VALUE;
  }
}

static void run_launch(const struct Host *host,
                       const gpuprim_function *function,
                       const gpuprim_plan *plan, size_t index) {
  gpuprim_launch launch = {.struct_size = sizeof launch};
  gpuprim_kernel kernel = {.struct_size = sizeof kernel};
  check(gpuprim_plan_get_launch(plan, index, &launch));
  check(gpuprim_function_get_kernel(function, launch.kernel, &kernel));
  cl_kernel built = build(host, &kernel);
  for (cl_uint i = 0; i < kernel.argument_count; ++i) {
    gpuprim_operand operand = {.struct_size = sizeof operand};
    check(gpuprim_plan_get_operand(plan, index, i, &operand));
    check_cl(set_argument(host, built, i, &operand));
  }
  size_t work_items = launch.group_count * kernel.group_size;
  check_cl(clEnqueueNDRangeKernel(host->queue, built, 1, NULL, &work_items,
                                  &kernel.group_size, 0, NULL, NULL));
  check_cl(clReleaseKernel(built));
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: own-launcher BUNDLE\n", stderr);
    return 2;
  }
  struct Host host = open_host();

  gpuprim_bundle *bundle;
  gpuprim_function *function;
  gpuprim_plan *plan;
  int64_t dims[] = {ROWS, COLUMNS};
  gpuprim_shape shapes[] = {{.rank = 2, .dims = dims}, {0}};
  check(gpuprim_bundle_load_file(argv[1], &bundle));
  check(gpuprim_function_find(bundle, "scale", NULL, &function));
  check(gpuprim_plan_create(function, shapes, 2, &plan));

  gpuprim_plan_info info = {.struct_size = sizeof info};
  check(gpuprim_plan_get_info(plan, &info));
  for (size_t i = 0; i < info.launch_count; ++i)
    run_launch(&host, function, plan, i);
  check_cl(clFinish(host.queue));
  print_result(&host);

  gpuprim_plan_release(plan);
  gpuprim_function_release(function);
  gpuprim_bundle_release(bundle);
  close_host(&host);
  return 0;
}
