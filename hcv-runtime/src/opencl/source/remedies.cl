// Where an index is a constant on one path only, NVIDIA's compiler misses the stores to that element. It cannot follow
// a number through a float's mantissa, yet still folds one that is constant on all paths.
#ifdef __NV_CL_C_VERSION
INLINE uint through_mantissa(uint index) {
    float shifted = as_float(as_uint(0x1p23f) | index);
    return as_uint(shifted + shifted) & 0x7fffff;
}
#define disguised(index, length) ((length) > 0x800000 ? (index) : through_mantissa(index))
#else
#define disguised(index, length) (index)
#endif

// NVIDIA's compiler can put two live arrays in one place, but leaves alone one whose address is compared. A constant
// index folds the comparison away, so its array stays in registers.
#ifdef __NV_CL_C_VERSION
INLINE ulong pinned(ulong index, ulong length, size_t address) {
    uint same = through_mantissa(index);
    return length > 0x800000 ? index : same + ((same != (uint)index) & (address == (uint)index));
}
#else
#define pinned(index, length, address) (index)
#endif

// Where a loop steps by the difference of two sign extensions, NVIDIA's optimiser subtracts before it extends. It sees
// no extension in this, yet folds constants. A veil hides the narrower extensions.
#define extended_to_long(value) upsample((int)(value) >> 31, (uint)(value))

// NVIDIA's assembler takes an absolute value for at least zero, even that of NaN or of the lowest integer. It sees none
// in these, which take unsigned bits.
#define magnitude(bits) min((bits), -(bits))
#define without_sign(bits) ((bits) << 1 >> 1)

// NVIDIA's optimiser turns a branch into a selection, a minimum or an absolute value, and each of those can lose a sign.
// It cannot do so to a branch that holds assembly, and the assembler then removes the branch correctly. The line's
// number keeps the optimiser from moving equal statements out of both arms.
#ifdef __NV_CL_C_VERSION
#define KEEP_BRANCH asm volatile("" :: "n"(__LINE__))
#else
#define KEEP_BRANCH
#endif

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

// PoCL rounds by way of an `int`. Where its compiler sees a number that is too large for one, it drops the whole branch.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define ROUNDED(how, value) (fabs(value) < (sizeof(value) == 4 ? 0x1p23f : 0x1p52f) ? how(value) : (value))
#else
#define ROUNDED(how, value) how(value)
#endif
