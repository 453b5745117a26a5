// NVIDIA's assembler does not wrap a 16-bit negation, which the optimiser makes of any arithmetic that amounts to one
// wherever it sees that only 16 bits are used. A veil hides a value's origin and its use from each other. It is a shift
// by a zero that only the assembler knows, so it costs no instruction.
#ifdef __NV_CL_C_VERSION
INLINE uint hidden_zero(uint bits) {
    uint zero;
    asm("mov.b32 %0, 0;" : "=r"(zero));
    // No sum with 1 is this small, but the optimiser finds that out only for a constant. So constants still fold.
    return (as_float(bits) + 1.0f == 0x1p-100f) * zero;
}
INLINE uint veiled_uint(uint bits) {
    return bits >> hidden_zero(bits);
}
INLINE ulong veiled_ulong(ulong bits) {
    return bits >> hidden_zero(bits ^ bits >> 32);
}
#else
#define veiled_uint(bits) ((uint)(bits))
#define veiled_ulong(bits) ((ulong)(bits))
#endif
#define veiled_int(value) ((int)veiled_uint(value))
#define veiled_long(value) ((long)veiled_ulong(value))
#define veiled_float(value) as_float(veiled_uint(as_uint(value)))
#define veiled_double(value) as_double(veiled_ulong(as_ulong(value)))
