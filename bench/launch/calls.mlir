// Calls whose kernels take almost no time. Compile them with --no-fuse.
!t = tensor<256xf32>
!rows = tensor<?x64xf32>

func.func @add(%a: !t, %b: !t) -> !t {
  %sum = gpuprim.binary add %a, %b : !t, !t -> !t
  return %sum : !t
}

func.func @dynamic(%a: !rows, %b: !rows) -> !rows {
  %sum = gpuprim.binary add %a, %b : !rows, !rows -> !rows
  return %sum : !rows
}

func.func @chain(%a: !t, %b: !t) -> !t {
  %sum = gpuprim.binary add %a, %b : !t, !t -> !t
  %product = gpuprim.binary mul %sum, %b : !t, !t -> !t
  %positive = gpuprim.eltwise relu %product : !t -> !t
  return %positive : !t
}

func.func @wide(
    %x0: !t, %x1: !t, %x2: !t, %x3: !t, %x4: !t, %x5: !t, %x6: !t, %x7: !t,
    %x8: !t, %x9: !t, %x10: !t, %x11: !t, %x12: !t, %x13: !t, %x14: !t,
    %x15: !t, %x16: !t, %x17: !t, %x18: !t, %x19: !t, %x20: !t, %x21: !t,
    %x22: !t, %x23: !t, %x24: !t, %x25: !t, %x26: !t, %x27: !t, %x28: !t,
    %x29: !t, %x30: !t, %x31: !t, %x32: !t, %x33: !t, %x34: !t, %x35: !t,
    %x36: !t, %x37: !t, %x38: !t, %x39: !t, %x40: !t, %x41: !t, %x42: !t,
    %x43: !t, %x44: !t, %x45: !t, %x46: !t, %x47: !t, %x48: !t, %x49: !t,
    %x50: !t, %x51: !t, %x52: !t, %x53: !t, %x54: !t, %x55: !t, %x56: !t,
    %x57: !t, %x58: !t, %x59: !t, %x60: !t, %x61: !t, %x62: !t, %x63: !t,
    %x64: !t, %x65: !t, %x66: !t, %x67: !t, %x68: !t, %x69: !t, %x70: !t,
    %x71: !t, %x72: !t, %x73: !t, %x74: !t, %x75: !t, %x76: !t, %x77: !t,
    %x78: !t, %x79: !t, %x80: !t, %x81: !t, %x82: !t, %x83: !t, %x84: !t,
    %x85: !t, %x86: !t, %x87: !t, %x88: !t, %x89: !t, %x90: !t, %x91: !t,
    %x92: !t, %x93: !t, %x94: !t, %x95: !t, %x96: !t, %x97: !t, %x98: !t,
    %x99: !t) -> !t {
  %sum = gpuprim.sum
      %x0, %x1, %x2, %x3, %x4, %x5, %x6, %x7, %x8, %x9, %x10, %x11, %x12, %x13,
      %x14, %x15, %x16, %x17, %x18, %x19, %x20, %x21, %x22, %x23, %x24, %x25,
      %x26, %x27, %x28, %x29, %x30, %x31, %x32, %x33, %x34, %x35, %x36, %x37,
      %x38, %x39, %x40, %x41, %x42, %x43, %x44, %x45, %x46, %x47, %x48, %x49,
      %x50, %x51, %x52, %x53, %x54, %x55, %x56, %x57, %x58, %x59, %x60, %x61,
      %x62, %x63, %x64, %x65, %x66, %x67, %x68, %x69, %x70, %x71, %x72, %x73,
      %x74, %x75, %x76, %x77, %x78, %x79, %x80, %x81, %x82, %x83, %x84, %x85,
      %x86, %x87, %x88, %x89, %x90, %x91, %x92, %x93, %x94, %x95, %x96, %x97,
      %x98, %x99 :
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t, !t,
      !t, !t, !t, !t, !t, !t, !t, !t, !t, !t -> !t
  return %sum : !t
}
