// If `is_staged`, reads go to `cells`, which hold a box of the table with the border applied.
typedef struct {
    const __global PIXEL* pixels; Layout image; int border; PIXEL outside; int is_empty, is_in_words; Point origin, size;
    int is_staged; Point extents; Box box; const __local CELL* cells;
} NAME;

typedef union { CELL cell; PIXEL pixel; } Cell_NAME;

INLINE HELD read_NAME(NAME t, int x, int y, int z, int* fault) {
    if (t.is_staged) {
        Point at = {
            t.extents.x == WHOLE ? x : 0, t.extents.y == WHOLE ? y : 0, t.extents.z == WHOLE ? z : 0,
        };
        if (t.border == CONSTANT && is_outside(at.x, at.y, at.z, t.image.width, t.image.height, t.image.depth))
            return t.outside;
        at.x = in_box(x, t.extents.x, t.box.first.x, t.image.width, t.border);
        at.y = in_box(y, t.extents.y, t.box.first.y, t.image.height, t.border);
        at.z = in_box(z, t.extents.z, t.box.first.z, t.image.depth, t.border);
        Cell_NAME found = { t.cells[cell_index(t.box, at.x, at.y, at.z)] };
        return found.pixel;
    }
    TO_LOCAL(t, x, y, z);
    *fault |= t.is_empty;
    if (t.is_empty) return t.outside;
    if (t.border == CONSTANT && is_outside(x, y, z, t.image.width, t.image.height, t.image.depth)) return t.outside;
    return READ;
}

INLINE CELL cell_of_NAME(NAME t, Box box, int x, int y, int z) {
    int fault = 0;
    Cell_NAME copied = {};
    copied.pixel = read_NAME(t, box.first.x + x, box.first.y + y, box.first.z + z, &fault);
    return copied.cell;
}

// `items` work-items copy a box together, `across` of them side by side. `item` is this one's number among them. Each
// starts four reads before it stores one, so that it waits for them together.
INLINE void copy_NAME(NAME t, Box box, __local CELL* cells, uint item, uint items, uint across) {
    const int down = items / across, step_x = down == 1 ? across : 0, step_y = down == 1 ? 0 : down;
    for (int z = 0; z < box.size.z; z++)
        for (int x = item % across; x < box.size.x; x += down == 1 ? 4 * across : across)
            for (int y = item / across; y < box.size.y; y += down == 1 ? 1 : 4 * down) {
                CELL read[4];
                UNROLL for (int k = 0; k < 4; k++)
                    read[k] = cell_of_NAME(t, box, min(x + k * step_x, box.size.x - 1), min(y + k * step_y, box.size.y - 1), z);
                UNROLL for (int k = 0; k < 4; k++) if (x + k * step_x < box.size.x && y + k * step_y < box.size.y)
                    cells[cell_index(box, x + k * step_x, y + k * step_y, z)] = read[k];
            }
}
