// NVIDIA's assembler takes the bits of a 1.0 that a comparison gave for the integer 1, if they are converted at once. It
// drops this product only after that step.
#ifdef __NV_CL_C_VERSION
INLINE uint bits_of(float value) {
    uint bits;
    asm("{ .reg .u64 wide; mul.wide.u32 wide, %1, 1; cvt.u32.u64 %0, wide; }" : "=r"(bits) : "r"(as_uint(value)));
    return bits;
}
#else
#define bits_of(value) as_uint(value)
#endif
