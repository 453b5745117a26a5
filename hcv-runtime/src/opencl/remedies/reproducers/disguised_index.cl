// The index is a constant where the key is the border's. The fault loses the store to that bin.
typedef struct { uint e[3]; } Triple;

INLINE uint read_key(const __global uint* key, int x, int width) {
    if ((uint)x >= (uint)width) return 7u;
    return *key;
}

INLINE Triple tally(uint v, const __global uint* key, int width, int* fault) {
    // The fault needs an array that is copied whole.
    Triple first = {{ v, 2u, 3u }};
    Triple bins = first;
    ulong index = veiled_ulong((ulong)read_key(key, veiled_uint(v) % 200u, width)) % 3ul;
    uint old = AT(bins, index);
    AT(bins, index) = old + v;
    old = AT(bins, 1ul);
    AT(bins, 1ul) = old + 1u;
    return bins;
}

__kernel void unit(const __global uint* restrict in, __global Triple* restrict out, int width) {
    int fault = 0;
    size_t item = get_global_id(0);
    out[item] = tally(in[2 * item], &in[2 * item + 1], width, &fault);
}
