// What the debugger's `$` variables stand for in an expression.
__device__ int __simtdbg_laneid() { return __simt_special(12); }
__device__ int __simtdbg_warpid() { return __simt_special(13); }
__device__ int __simtdbg_smid() { return __simt_special(14); }
__device__ unsigned long __simtdbg_mask() { return __simt_active_mask(); }

float __simtdbg_float(unsigned bits) { return __simt_bitcast<float>(bits); }
double __simtdbg_double(unsigned long bits) { return __simt_bitcast<double>(bits); }
