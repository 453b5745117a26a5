// Each loop steps by a difference that only a `long` holds. The fault subtracts in an `int`, and then extends.
typedef struct { long e[2]; } Pair;

INLINE Pair walk(int from, int to, uint count) {
    long fixed = 0, open = 0;
    int trip = 0;
    UNROLL for (;;) {
        long step = (ulong)extended_to_long(to) - (ulong)extended_to_long(from);
        fixed = (ulong)fixed + (veiled_ulong((ulong)step) << 1);
        if (trip == 2) break;
        trip++;
    }
    if (0u < count) { KEEP_BRANCH;
        for (uint counter = 0u;; counter++) {
            open = (ulong)open + ((ulong)extended_to_long(to) - (ulong)extended_to_long(from));
            KEEP_BRANCH;
            if (counter == count - 1u) break;
        }
    } else { KEEP_BRANCH;
    }
    Pair result = {{ fixed, open }};
    return result;
}

__kernel void unit(const __global int* restrict in, __global Pair* restrict out, uint count) {
    size_t item = get_global_id(0);
    out[item] = walk(in[2 * item], in[2 * item + 1], count);
}
