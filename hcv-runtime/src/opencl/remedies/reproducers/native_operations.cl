// The plain forms are right too. The remedy can go when they have no more instructions in the driver's machine code.
__kernel void unit(const __global float2* restrict in, __global float* restrict out) {
    size_t item = get_global_id(0);
    float a = in[item].x, b = in[item].y;
    out += 5 * item;
#ifdef NativeOperations
    out[0] = least_float(a, b), out[1] = greatest_float(a, b);
    out[2] = truncated_to_int(a), out[3] = truncated_to_uchar(a);
    out[4] = distance_between(truncated_to_uchar(a), truncated_to_uchar(b));
#else
    out[0] = a == b ? as_float(as_uint(a) | as_uint(b)) : a < b || b != b ? a : b;
    out[1] = a == b ? as_float(as_uint(a) & as_uint(b)) : a > b || b != b ? a : b;
    int first = fmin(fmax(a, 0.0f), 255.0f), second = fmin(fmax(b, 0.0f), 255.0f);
    out[2] = a != a ? 0 : convert_int_sat_rtz(a), out[3] = first;
    out[4] = first < second ? second - first : first - second;
#endif
}
