// A pixel of a constant border is not in memory, and all its elements are the same.
typedef struct { const __global NUMBER* first; int is_outside; NUMBER outside; } NAME;

INLINE NAME find_NAME(TABLE t, int x, int y, int z, int* fault) {
    TO_LOCAL(t, x, y, z);
    *fault |= t.is_empty;
    NAME found = { (const __global NUMBER*)t.pixels, 1, t.outside.e[0] };
    if (t.is_empty) return found;
    if (t.border == CONSTANT && is_outside(x, y, z, t.image.width, t.image.height, t.image.depth)) return found;
    found.first = (const __global NUMBER*)(t.pixels + bordered_offset(t.image, x, y, z, t.border));
    found.is_outside = 0;
    return found;
}

INLINE NUMBER element_of_NAME(NAME found, ulong index, int* fault) {
    index = checked(index, COUNT, fault);
    return found.is_outside ? found.outside : found.first[index];
}
