// What the reproducers are written with. A remedy that is in use has its definitions before this text, and its name is
// defined as a macro. For each other remedy, here is the plain C.

#if defined(PinnedArray)
#define AT PINNED_ELEMENT
#elif defined(DisguisedIndex)
#define AT DISGUISED_ELEMENT
#else
#define AT ELEMENT
#endif

#ifdef ClampedCast
#define to_short(a) (a != a ? 0 : (int)fmin(fmax(a, (float)SHRT_MIN), (float)SHRT_MAX))
#define to_char(a) (a != a ? 0 : (int)fmin(fmax(a, (float)CHAR_MIN), (float)CHAR_MAX))
#else
#define to_short(a) (a != a ? 0 : convert_short_sat_rtz(a))
#define to_char(a) (a != a ? 0 : convert_char_sat_rtz(a))
#endif

#ifdef PositiveCast
#define to_unsigned(type, a) (a > 0 ? convert_##type##_sat_rtz(a) : 0)
#else
#define to_unsigned(type, a) (a != a ? 0 : convert_##type##_sat_rtz(a))
#endif

#ifndef JoinedExtension
#define extended_to_long(a) ((long)(a))
#endif

#ifdef UnsignedAbsolute
#define absolute(a) as_float(without_sign(as_uint(a)))
#define unsigned_abs(a) magnitude((uint)a)
#else
#define absolute(a) fabs(a)
#define unsigned_abs(a) (a < 0 ? -(uint)a : (uint)a)
#endif

#ifdef OwnSaturation
INLINE int saturating_add(int a, int b) {
    int sum = (uint)a + b;
    return ((a ^ sum) & (b ^ sum)) < 0 ? a >> 31 ^ INT_MAX : sum;
}
INLINE int saturating_sub(int a, int b) {
    int rest = (uint)a - b;
    return ((a ^ rest) & (a ^ b)) < 0 ? a >> 31 ^ INT_MAX : rest;
}
#else
#define saturating_add add_sat
#define saturating_sub sub_sat
#endif

#ifndef KeptBranches
#define KEEP_BRANCH
#endif

#ifndef Veils
#define veiled_int(a) (a)
#define veiled_uint(a) (a)
#define veiled_ulong(a) (a)
#endif

#ifndef WidenedBits
#define bits_of(a) as_uint(a)
#endif

#ifndef PermutedBytes
#define byte_of(word, index) wrap_uchar((word) >> 8 * (index))
#endif

#ifndef GuardedRounding
#define ROUNDED(how, a) how(a)
#endif
