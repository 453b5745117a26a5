// Where a loop steps by the difference of two sign extensions, NVIDIA's optimiser subtracts before it extends. It sees
// no extension in this, yet folds constants. A veil hides the narrower extensions.
#define extended_to_long(value) upsample((int)(value) >> 31, (uint)(value))
