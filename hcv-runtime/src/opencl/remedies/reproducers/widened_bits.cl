// The fault takes the bits of a 1.0 that came from a comparison for the integer 1. It needs a branch in the kernel.
typedef struct { ulong e[3]; } Triple;

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double Real;
#else
typedef float Real;
#endif

INLINE Triple bits(float a, float b) {
    uint first = bits_of((float)veiled_int(a != 0.0f));
    Real second = veiled_uint(bits_of((float)veiled_int(b < 1.0f)));
    int third = wrap_ushort(bits_of(convert_float_rte(veiled_int(a < b))));
    Triple result = {{ first, to_unsigned(ulong, second), veiled_int(third) }};
    if (a == 7.0f) { KEEP_BRANCH;
        float quotient = b / a;
        FILL(result, to_unsigned(ulong, quotient));
    } else { KEEP_BRANCH;
    }
    return result;
}

__kernel void unit(const __global float* restrict in, __global Triple* restrict out) {
    size_t item = get_global_id(0);
    out[item] = bits(in[2 * item], in[2 * item + 1]);
}
