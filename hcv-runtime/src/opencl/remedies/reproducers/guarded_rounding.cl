// The fault drops each arm that rounds a constant which no `int` holds.
typedef struct { float e[6]; } Results;

INLINE Results each(float a, float v) {
    float whole = ROUNDED(trunc, v);
    Results results = {{ a, ROUNDED(floor, v), ROUNDED(ceil, v), whole, ROUNDED(rint, v), v - whole }};
    return results;
}

INLINE Results rounded(float a, float b) {
    int arm = to_char(b);
    Results results;
    if (arm == 0) { KEEP_BRANCH;
        results = each(a, 1e22f);
    } else if (arm == 1) { KEEP_BRANCH;
        results = each(a, -1.0f / 0.0f);
    } else if (arm == 2) { KEEP_BRANCH;
        results = each(a, 0.0f / 0.0f);
    } else { KEEP_BRANCH;
        results = each(a, b);
    }
    return results;
}

__kernel void unit(const __global float* restrict in, __global Results* restrict out) {
    size_t item = get_global_id(0);
    out[item] = rounded(in[2 * item], in[2 * item + 1]);
}
