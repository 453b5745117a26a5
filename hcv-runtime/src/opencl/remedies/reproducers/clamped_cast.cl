// The level is negative. The fault drops the sign of the `short`, so that it wins the maximum.
typedef struct { short e[2]; } Pair;

INLINE Pair raised(int v, float level) {
    int wide = to_short(level), narrow = to_char(level);
    Pair result;
    if (veiled_int(v) > 0) { KEEP_BRANCH;
        Pair limited = {{ veiled_int(max(veiled_int(wide), 3)), veiled_int(wrap_short(veiled_int(max(narrow, 3)))) }};
        result = limited;
    } else { KEEP_BRANCH;
        Pair as_they_are = {{ veiled_int(wide), veiled_int(wrap_short(veiled_int(narrow))) }};
        result = as_they_are;
    }
    return result;
}

__kernel void unit(const __global short* restrict in, __global Pair* restrict out, float level) {
    size_t item = get_global_id(0);
    out[item] = raised(in[item], level);
}
