// The fault puts `levels` in the memory of `pixel`, which is still to be read. It needs pixels that lie side by side.
typedef struct { ulong e[3]; } Triple;
typedef struct { float e[6]; } Levels;

INLINE uint picks(Triple pixel, uint key, int* fault) {
    float level = convert_float_rte(veiled_uint(key));
    ulong index = key;
    Levels levels = {{ level, 2.0f, level + 1.0f, 3.0f, level * 5.0f, 7.0f }};
    uint sum = 0u;
    if ((veiled_uint(key) & 6u) != 0u) { KEEP_BRANCH;
        ulong picked = AT(pixel, veiled_ulong(index) % 3ul);
        sum = (uint)(veiled_ulong(picked) >> 2);
    } else { KEEP_BRANCH;
    }
    float chosen = AT(levels, veiled_ulong(index + sum) % 6ul);
    return sum + to_unsigned(uint, chosen);
}

INLINE uint picks_again(uint v, int* fault) {
    Triple choices = {{ v, veiled_ulong((ulong)v) / 3ul, 7ul }};
    return (uint)AT(choices, veiled_ulong((ulong)v) % 3ul);
}

__kernel void unit(const __global Triple* restrict in, __global uint* restrict out) {
    int fault = 0;
    size_t item = get_global_id(0);
    out[item] = picks_again(picks(in[item], (uint)in[item].e[2], &fault), &fault);
}
