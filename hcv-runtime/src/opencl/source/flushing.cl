// Arithmetic on a REAL that flushes as the host's processor does, whether or not the device has denormals.
//
// No operand is a denormal. A result up to LEAST, the least normal number, is computed again times SCALE or its
// square, where nothing underflows. That says whether it is LEAST or zero.

INLINE REAL flushed_REAL(REAL v) {
    return as_REAL((as_BITS(v) & as_BITS((REAL)INFINITY)) == 0 ? as_BITS(v) & as_BITS((REAL)-0.0f) : as_BITS(v));
}

// `excess` has the sign of the exact result minus the scaled one.
INLINE REAL least_or_zero_REAL(REAL result, REAL scaled, REAL scaled_least, REAL excess) {
    int falls_short = BEFORE_ROUNDING && excess != 0 && (excess < 0) != (scaled < 0);
    BITS magnitude = fabs(scaled) == scaled_least && !falls_short ? as_BITS(LEAST) : 0;
    return as_REAL(magnitude | (as_BITS(result) & as_BITS((REAL)-0.0f)));
}

INLINE REAL flushed_product_REAL(REAL a, REAL b) {
    REAL result = a * b;
    if (!(fabs(result) <= LEAST)) return result;
    REAL scaled = a * SCALE * b;
    return least_or_zero_REAL(result, scaled, LEAST * SCALE, fma(a * SCALE, b, -scaled));
}

INLINE REAL flushed_quotient_REAL(REAL a, REAL b) {
    REAL result = QUOTIENT(a, b);
    if (!(fabs(result) <= LEAST)) return result;
    REAL scaled = a == 0 ? a : QUOTIENT(a * SCALE, b), rest = fma(-scaled, b, a * SCALE);
    return least_or_zero_REAL(result, scaled, LEAST * SCALE, b < 0 ? -rest : rest);
}

// What rounding took from `sum`, which is that of the other two.
INLINE REAL lost_REAL(REAL a, REAL b, REAL sum) {
    REAL part = sum - a;
    return (a - (sum - part)) + (b - part);
}

INLINE REAL flushed_fma_REAL(REAL a, REAL b, REAL c) {
    REAL result = fma(a, b, c);
    if (!(fabs(result) <= LEAST) || a == 0 || b == 0) return result;
    a *= SCALE, b *= SCALE, c = c * SCALE * SCALE;
    REAL scaled = fma(a, b, c), high = a * b, low = fma(a, b, -high), small = c + low, large = high + small;
    REAL excess = ((large - scaled) + lost_REAL(high, small, large)) + lost_REAL(c, low, small);
    return least_or_zero_REAL(result, scaled, LEAST * SCALE * SCALE, excess);
}
