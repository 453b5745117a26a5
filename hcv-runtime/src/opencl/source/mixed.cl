// Moves a struct of mixed fields in whole words. A store that skips the padding makes memory read what it leaves out.
typedef union { WORD words[COUNT]; PIXEL pixel; } NAME;

INLINE PIXEL load_NAME(const __global PIXEL* address) {
    NAME moved;
    UNROLL for (int k = 0; k < COUNT; k++) moved.words[k] = ((const __global WORD*)address)[k];
    return moved.pixel;
}

INLINE void store_NAME(__global PIXEL* address, PIXEL pixel) {
    NAME moved;
    UNROLL for (int k = 0; k < COUNT; k++) moved.words[k] = 0;
    FIELDS
    UNROLL for (int k = 0; k < COUNT; k++) ((__global WORD*)address)[k] = moved.words[k];
}
