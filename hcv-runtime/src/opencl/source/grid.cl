// Divides numbers below 2^31 by a multiplication: a division would cost a small tile more than its pixels.
typedef struct { uint value, multiplier, shift; } Divisor;

INLINE uint divide(uint dividend, Divisor by) {
    return (mul_hi(dividend, by.multiplier) + dividend) >> by.shift;
}

// One launch: the positions from `low` to `high`, of which those from `inner_low` to `inner_high` are in whole tiles
// that reach no border. The first `frame_groups` work-groups take the rest, one position for each work-item.
typedef struct {
    ulong frame_positions;
    Point low, high, inner_low, inner_high;
    Divisor groups_across, groups_down;
    uint frame_groups, groups, across_shift, first_partial, is_z_first, first_group, launched, spare;
} Grid;

// The `launched` work-groups may come in several launches.
INLINE uint group_id(Grid grid) {
    return grid.first_group + (uint)get_group_id(0);
}

INLINE int skip(int at, int low, int inner_low, int inner_high) {
    return low + at < inner_low ? low + at : low + at + (inner_high - inner_low);
}

// Whole slices come first, then whole rows, then the ends of the rows that are left.
INLINE Point frame_position(Grid grid, COUNT index) {
    COUNT width = grid.high.x - grid.low.x, height = grid.high.y - grid.low.y, depth = grid.high.z - grid.low.z;
    COUNT inner_width = grid.inner_high.x - grid.inner_low.x, inner_height = grid.inner_high.y - grid.inner_low.y;
    COUNT inner_depth = grid.inner_high.z - grid.inner_low.z;
    COUNT in_slices = width * height * (depth - inner_depth), in_rows = width * (height - inner_height) * inner_depth;
    int part = (index >= in_slices) + (index >= in_slices + in_rows);
    index -= part == 0 ? 0 : part == 1 ? in_slices : in_slices + in_rows;
    COUNT across = part == 2 ? width - inner_width : width;
    COUNT down = part == 0 ? height : part == 1 ? height - inner_height : inner_height;
    COUNT row = index / across, slice = row / down;
    int x = index - row * across, y = row - slice * down, z = slice;
    Point at = {
        part == 2 ? skip(x, grid.low.x, grid.inner_low.x, grid.inner_high.x) : grid.low.x + x,
        part == 0 ? grid.low.y + y : part == 1 ? skip(y, grid.low.y, grid.inner_low.y, grid.inner_high.y) : grid.inner_low.y + y,
        part == 0 ? skip(z, grid.low.z, grid.inner_low.z, grid.inner_high.z) : grid.inner_low.z + z,
    };
    return at;
}

INLINE Point group_position(Grid grid, uint group) {
    uint row = divide(group, grid.groups_across), slice = divide(row, grid.groups_down);
    uint down = row - slice * grid.groups_down.value;
    Point at = { group - row * grid.groups_across.value, grid.is_z_first ? slice : down, grid.is_z_first ? down : slice };
    return at;
}

// For a launch that is all frame. The grid's divisors are then its width and its height.
INLINE Point raster_position(Grid grid, COUNT index) {
#ifdef ARE_SMALL
    Point at = group_position(grid, index);
    at.x += grid.low.x, at.y += grid.low.y, at.z += grid.low.z;
    return at;
#else
    return frame_position(grid, index);
#endif
}

// This work-item's tile, counted in tiles.
INLINE Point tile_position(Grid grid, uint group) {
    Point at = group_position(grid, group);
    uint item = get_local_id(0), shift = grid.across_shift;
    at.x = (at.x << shift) + (item & ((1u << shift) - 1));
    at.y = at.y * ((uint)get_local_size(0) >> shift) + (item >> shift);
    return at;
}

// The least that is not below `count`.
INLINE int power_of_two(int count) {
    return count > 1 ? 1 << (32 - clz(count - 1)) : 1;
}

// Counts up to a power of two with the bits reversed.
INLINE int next_reversed(int number, int count) {
    int bit = count / 2;
    for (; number & bit; bit /= 2) number ^= bit;
    return number | bit;
}
