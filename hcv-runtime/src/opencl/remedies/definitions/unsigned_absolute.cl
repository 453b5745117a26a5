// NVIDIA's assembler takes an absolute value for at least zero, even that of NaN or of the lowest integer. It sees none
// in these, which take unsigned bits.
#define magnitude(bits) min((bits), -(bits))
#define without_sign(bits) ((bits) << 1 >> 1)
