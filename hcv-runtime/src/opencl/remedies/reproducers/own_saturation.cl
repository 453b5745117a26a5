// The negation of the lowest `int` wraps to itself. The fault saturates it to the highest.
typedef struct { int e[2]; } Pair;

INLINE Pair saturated(Pair v) {
    int negated = -(uint)v.e[0];
    int derived = (uint)~v.e[1] + 1u;
    Pair result = {{
        saturating_sub(veiled_int(negated), veiled_int(0)),
        saturating_add(veiled_int(derived), veiled_int(0)),
    }};
    return result;
}

__kernel void unit(const __global Pair* restrict in, __global Pair* restrict out) {
    size_t item = get_global_id(0);
    out[item] = saturated(in[item]);
}
