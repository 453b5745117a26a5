typedef struct {
    const __global PIXEL* pixels; Layout image; int border; PIXEL outside; int is_empty, is_in_words; Point origin, size;
} NAME;

INLINE HELD read_NAME(NAME t, int x, int y, int z, int* fault) {
    TO_LOCAL(t, x, y, z);
    *fault |= t.is_empty;
    if (t.is_empty) return t.outside;
    if (t.border == CONSTANT && is_outside(x, y, z, t.image.width, t.image.height, t.image.depth)) return t.outside;
    return READ;
}
