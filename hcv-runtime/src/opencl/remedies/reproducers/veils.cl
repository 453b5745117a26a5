// The negation of 32768 wraps to itself in 16 bits. The fault leaves it unwrapped, however it was derived.
typedef struct { ushort e[5]; } Pixel;
typedef struct { int e[4]; } Results;

INLINE Results negations(Pixel v) {
    int direct = wrap_ushort(-(uint)v.e[0]);
    int product = wrap_ushort((uint)v.e[1] * 65535u);
    int complement = wrap_short((uint)wrap_short(~wrap_short(veiled_int(v.e[2]))) + 1u);
    int difference = wrap_short(0u - (uint)wrap_short(veiled_int(v.e[3])));
    int chosen;
    if (veiled_int(product) > 32767) { KEEP_BRANCH;
        chosen = veiled_int(v.e[4]);
    } else { KEEP_BRANCH;
        chosen = 7;
    }
    Results results = {{
        veiled_int(direct) > 32767,
        chosen,
        veiled_int(complement),
        veiled_int(min(veiled_int(difference), 4)),
    }};
    return results;
}

__kernel void unit(const __global Pixel* restrict in, __global Results* restrict out) {
    size_t item = get_global_id(0);
    out[item] = negations(in[item]);
}
