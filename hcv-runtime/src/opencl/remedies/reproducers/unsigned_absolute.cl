// The fault takes an absolute value for at least zero. That of the lowest `int` then becomes a negative float, and that
// of NaN passes a test.
typedef struct { float e[3]; } Triple;

INLINE Triple magnitudes(int whole, int other, float real) {
    uint size = unsigned_abs(veiled_int(whole));
    int wrapped = unsigned_abs(veiled_int(other));
    int passes = absolute(real) >= 0.0f;
    int rest = veiled_int(wrapped) % veiled_int((whole & 6) | 3);
    Triple result = {{ convert_float_rte(veiled_uint(size)), veiled_int(rest), veiled_int(passes) }};
    return result;
}

__kernel void unit(const __global int* restrict in, __global Triple* restrict out) {
    size_t item = get_global_id(0);
    out[item] = magnitudes(in[3 * item], in[3 * item + 1], as_float(in[3 * item + 2]));
}
