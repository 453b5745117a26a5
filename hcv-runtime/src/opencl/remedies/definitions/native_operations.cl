// One instruction of NVIDIA's does each of these as Rust does, at NaN and at the zeros too. Its compiler cannot see that.
#ifdef __NV_CL_C_VERSION
INLINE float greatest_float(float a, float b) {
    float greatest;
    asm("max.f32 %0, %1, %2;" : "=f"(greatest) : "f"(a), "f"(b));
    return greatest;
}

// The assembler would join a minimum with 1 and a later maximum with 0 into a saturation, which makes 0 of a NaN.
INLINE float least_float(float a, float b) {
    float least;
    asm("{ .reg .f32 a, b; neg.f32 a, %1; neg.f32 b, %2; max.f32 a, a, b; neg.f32 %0, a; }" : "=f"(least) : "f"(a), "f"(b));
    return least;
}

INLINE int truncated_to_int(float value) {
    int whole;
    asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(whole) : "f"(value));
    return whole;
}

// The maximum keeps a negative number from the conversion, as `PositiveCast` does.
INLINE int truncated_to_uchar(float value) {
    uint whole;
    asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(whole) : "f"(fmax(value, 0.0f)));
    return whole;
}

INLINE uint distance_between(uint a, uint b) {
    uint distance;
    asm("sad.u32 %0, %1, %2, 0;" : "=r"(distance) : "r"(a), "r"(b));
    return distance;
}
#else
INLINE float least_float(float a, float b) {
    return a == b ? as_float(as_uint(a) | as_uint(b)) : a < b || b != b ? a : b;
}
INLINE float greatest_float(float a, float b) {
    return a == b ? as_float(as_uint(a) & as_uint(b)) : a > b || b != b ? a : b;
}
INLINE int truncated_to_int(float value) {
    return value != value ? 0 : convert_int_sat_rtz(value);
}
#define truncated_to_uchar(value) ((int)fmin(fmax(value, 0.0f), 255.0f))
#define distance_between(a, b) abs_diff((uint)(a), (uint)(b))
#endif
