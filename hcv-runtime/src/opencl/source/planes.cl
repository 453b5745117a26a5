typedef union { WORD words[PLANES]; PIXEL pixel; } NAME;

INLINE HELD load_NAME(const __local WORD* at, int plane) {
    NAME cut;
    UNROLL for (int i = 0; i < PLANES; i++) cut.words[i] = at[i * plane];
    return cut.pixel;
}

INLINE void store_NAME(__local WORD* at, int plane, HELD pixel) {
    NAME cut;
    cut.pixel = pixel;
    UNROLL for (int i = 0; i < PLANES; i++) at[i * plane] = cut.words[i];
}
