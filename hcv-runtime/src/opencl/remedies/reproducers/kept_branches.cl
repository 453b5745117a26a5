// The fault loses the sign of a zero that a branch chooses.
typedef struct { float e[2]; } Pair;
typedef struct { float e[3]; } Triple;

INLINE Triple zeros(Pair v) {
    float least = 0.0f, step, signed_step;
    if (v.e[0] < least) { KEEP_BRANCH;
        least = v.e[0];
    } else { KEEP_BRANCH;
    }
    if (v.e[1] > 1.0f) { KEEP_BRANCH;
        step = 0.0f;
    } else { KEEP_BRANCH;
        step = 1.0f;
    }
    if (v.e[0] < v.e[1]) { KEEP_BRANCH;
        signed_step = -0.0f;
    } else { KEEP_BRANCH;
        signed_step = 1.0f;
    }
    Triple result = {{ least, -step, signed_step }};
    return result;
}

__kernel void unit(const __global Pair* restrict in, __global Triple* restrict out) {
    size_t item = get_global_id(0);
    out[item] = zeros(in[item]);
}
