// The fault converts a chosen -1.0 to an unsigned integer other than 0.
typedef struct { uint e[3]; } Triple;

INLINE Triple chosen(uint v) {
    float step;
    if (v >= 3u) { KEEP_BRANCH;
        step = 0.0f;
    } else { KEEP_BRANCH;
        step = -1.0f;
    }
    float derived = convert_float_rte(veiled_int((int)-(uint)(v > 9u)));
    Triple result = {{ v, to_unsigned(uint, step), to_unsigned(uint, derived) }};
    return result;
}

__kernel void unit(const __global uint* restrict in, __global Triple* restrict out) {
    size_t item = get_global_id(0);
    out[item] = chosen(in[item]);
}
