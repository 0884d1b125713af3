// Stands in for CUDA's driver, and lists an sm_75 GPU before an sm_90 one.
#include <stdio.h>

enum { COMPUTE_CAPABILITY_MAJOR = 75 };

int cuInit(unsigned flags) { return 0; }

int cuDeviceGetCount(int *count) {
  *count = 2;
  return 0;
}

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "%s", device == 0 ? "Old" : "New");
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == COMPUTE_CAPABILITY_MAJOR ? 7 + 2 * device : 32;
  return 0;
}
