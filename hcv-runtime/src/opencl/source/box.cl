// The part of a table that a work-group has copied, and what that is on each axis.
typedef struct { Point first, size; } Box;
enum { ONE, RANGE, WHOLE };

INLINE int in_box(int at, int extent, int first, int size, int border) {
    return extent == ONE ? 0 : extent == RANGE ? (uint)at - first : remap(at, size, border);
}

// Rows have an odd length, so that a column's cells are in different banks.
INLINE int cell_index(Box box, int x, int y, int z) {
    return (z * box.size.y + y) * (box.size.x | 1) + x;
}

// Sets the box on one axis, and says whether it is no longer than this.
INLINE int set_extent(int* first, int* size, long low, long high, int most) {
    *first = low, *size = high - low + 1;
    return (ulong)high - low < most;
}

INLINE int holds(Box box, int cells) {
    return (ulong)(uint)(box.size.x | 1) * (uint)box.size.y * (uint)box.size.z <= cells;
}
