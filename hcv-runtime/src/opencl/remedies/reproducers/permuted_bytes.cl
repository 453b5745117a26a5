// Both forms are right. The remedy can go when the plain one has no more instructions in the driver's machine code.
__kernel void unit(const __global uint* restrict in, __global int* restrict out) {
    size_t item = get_global_id(0);
    uint word = in[item];
    int a = byte_of(word, 0), b = byte_of(word, 1), c = byte_of(word, 2), d = byte_of(word, 3);
    out[item] = max(a, b) * c + min(b, c) * d;
}
