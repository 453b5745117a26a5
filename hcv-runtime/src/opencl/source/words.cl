// Reads a pixel of three narrow channels from the one or two aligned words that hold it.
INLINE PIXEL NAME(const __global PIXEL* pixels, OFFSET index) {
    const uint before = (uint)index * (uint)sizeof(PIXEL) % 4;
    const __global uint* words = (const __global uint*)((const __global uchar*)(pixels + index) - before);
    union { ulong bits; PIXEL pixel; } found = { upsample(words[before + sizeof(PIXEL) > 4], words[0]) >> 8 * before };
    return found.pixel;
}
