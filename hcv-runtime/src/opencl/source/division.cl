// Correctly rounded `f32` division and square roots, for a device whose own may be off by a few units in the last place.
// Each refines the device's estimate, and then compares it with a neighbour by remainders that `fma` gives exactly.
#ifndef ESTIMATE
#define ESTIMATE(value) (value)
#endif

// Both are positive, and far from the ends of the range. `rest` gets the remainder.
INLINE float nearest_quotient(float a, float b, float* rest) {
    float inverse = ESTIMATE(1.0f / b), q = a * inverse;
    q = fma(fma(-q, b, a), inverse, q);
    float here = fma(-q, b, a), other = as_float(as_int(q) + (here > 0.0f ? 1 : -1)), there = fma(-other, b, a);
    int is_nearer = fabs(there) < fabs(here);
    *rest = is_nearer ? there : here;
    return is_nearer ? other : q;
}

INLINE float extreme_quotient(float a, float b) {
    if (a != a || b != b) return a + b;
    if (b == 0.0f) return a * INFINITY;
    if (b == INFINITY) return a * 0.0f;
    if (a == 0.0f || a == INFINITY) return a;
    int up, down;
    float rest, fraction = nearest_quotient(frexp(a, &up), frexp(b, &down), &rest), q = ldexp(fraction, up - down);
    // A denormal is rounded twice. That is wrong only if the first rounding made a tie, which the remainder breaks.
    float lost = fraction - ldexp(q, down - up);
    int is_tie = q <= 0x1p-126f && fabs(lost) == ldexp(1.0f, down - up - 150);
    return is_tie && rest != 0.0f && (rest > 0.0f) == (lost > 0.0f) ? as_float(as_int(q) + (lost > 0.0f ? 1 : -1)) : q;
}

INLINE float exact_quotient(float dividend, float divisor) {
    float a = fabs(dividend), b = fabs(divisor), rest;
    int is_moderate = a > 0x1p-60f && a < 0x1p60f && b > 0x1p-60f && b < 0x1p60f;
    float q = is_moderate ? nearest_quotient(a, b, &rest) : extreme_quotient(a, b);
    return as_float(as_uint(q) ^ ((as_uint(dividend) ^ as_uint(divisor)) & 0x80000000u));
}

INLINE float exact_root(float value) {
    if (!(value > 0.0f && value < INFINITY)) return value < 0.0f ? NAN : value;
    int is_tiny = value < 0x1p-60f, is_huge = value > 0x1p60f;
    float square = value * (is_tiny ? 0x1p100f : is_huge ? 0x1p-100f : 1.0f), root = ESTIMATE(sqrt(square));
    root = fma(fma(-root, root, square), ESTIMATE(0.5f / root), root);
    // A root is the nearest if the square lies between its products with its two neighbours.
    float below = as_float(as_int(root) - 1), above = as_float(as_int(root) + 1);
    root = fma(-below, root, square) <= 0.0f ? below : fma(-above, root, square) > 0.0f ? above : root;
    return root * (is_tiny ? 0x1p-50f : is_huge ? 0x1p50f : 1.0f);
}
