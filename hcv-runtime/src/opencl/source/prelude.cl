#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define LENGTH(array) (sizeof((array).e) / sizeof((array).e[0]))
#define ELEMENT(array, index) (array).e[checked(index, LENGTH(array), fault)]
#define FILL(array, value) for (int i = 0; i < LENGTH(array); i++) (array).e[i] = value

// Integers wrap to their type. The narrow ones stay in an `int`.
#define wrap_uchar(value) ((int)((value) & 0xff))
#define wrap_char(value) ((int)((uint)(value) << 24) >> 24)
#define wrap_ushort(value) ((int)((value) & 0xffff))
#define wrap_short(value) ((int)((uint)(value) << 16) >> 16)
#define wrap_uint(value) ((uint)(value))
#define wrap_int(value) ((int)(value))
#define wrap_ulong(value) ((ulong)(value))
#define wrap_long(value) ((long)(value))

enum { CLAMP, MIRROR, REFLECT, WRAP, CONSTANT, MIRROR_ONCE, REFLECT_ONCE };

typedef struct { int x, y, z; } Point;
typedef struct { int x, y, z, width, height, depth; } Pos;

// An image in global memory. A slab holds `rows` by `slices` of it, from row `y` and slice `z`.
typedef struct { int width, height, depth, pitch, y, z, rows, slices; } Layout;

// A table may be a part of an image of its `size`. The border applies once coordinates have lost its `origin`.
#define TO_LOCAL(t, u, v, w) u = (uint)u - t.origin.x, v = (uint)v - t.origin.y, w = (uint)w - t.origin.z

// The positions may be a part too. From the seam on, they lie a further gap along.
INLINE Pos in_whole(Pos p, Point origin, Point whole, Point seam, Point gap) {
    Pos moved = {
        p.x + origin.x + (p.x >= seam.x ? gap.x : 0), p.y + origin.y + (p.y >= seam.y ? gap.y : 0),
        p.z + origin.z + (p.z >= seam.z ? gap.z : 0), whole.x, whole.y, whole.z,
    };
    return moved;
}

INLINE ulong checked(ulong index, ulong length, int* fault) {
    *fault |= index >= length;
    return index < length ? index : 0;
}

// The same for a slice, whose length fits in 32 bits. The upper half of most indices is known to be zero.
INLINE int checked_in_slice(ulong index, uint length, int* fault) {
    int is_inside = (uint)(index >> 32) == 0 & (uint)index < length;
    *fault |= !is_inside;
    return is_inside ? (int)index : 0;
}

INLINE int within(int offset, int radius, int* fault) {
    int is_beyond = (uint)offset + radius > 2u * radius;
    *fault |= is_beyond;
    return is_beyond ? 0 : offset;
}

INLINE int is_outside(int x, int y, int z, int width, int height, int depth) {
    return ((uint)x >= (uint)width) | ((uint)y >= (uint)height) | ((uint)z >= (uint)depth);
}

// Under a constant border, the caller has already dealt with what is outside.
INLINE int remap(int at, int size, int border) {
    if (border == CONSTANT) return at;
    if (border == CLAMP) return max(min(at, size - 1), 0);
    if (border == MIRROR_ONCE || border == REFLECT_ONCE) {
        int repeat = border == REFLECT_ONCE;
        return at < 0 ? -at - repeat : at < size ? at : size - 2 + repeat - (at - size);
    }
    if ((uint)at < (uint)size) return at;
    int period = max(border == WRAP ? size : border == MIRROR ? 2 * size - 2 : 2 * size, 1);
    at %= period;
    if (at < 0) at += period;
    return at < size ? at : period - at - (border == REFLECT);
}

// A GPU needs several instructions for each step in 64 bits.
#ifdef ARE_SMALL
#define OFFSET int
#define COUNT uint
#else
#define OFFSET long
#define COUNT ulong
#endif

INLINE OFFSET offset(Layout image, int x, int y, int z) {
    return ((OFFSET)(z - image.z) * image.rows + (y - image.y)) * image.pitch + x;
}

// A table is never cut into slabs, and saying so folds their terms away.
INLINE Layout whole(Layout image) {
    Layout all = { image.width, image.height, image.depth, image.pitch, 0, 0, image.height, image.depth };
    return all;
}

// A slab that wraps holds the rows of the far edge beside its own.
INLINE int unwrap(int at, int first, int held, int size) {
    return at < first ? at + size : at >= first + held ? at - size : at;
}

INLINE OFFSET bordered_offset(Layout image, int x, int y, int z, int border) {
    x = remap(x, image.width, border), y = remap(y, image.height, border), z = remap(z, image.depth, border);
    if (border == WRAP) y = unwrap(y, image.y, image.rows, image.height), z = unwrap(z, image.z, image.slices, image.depth);
    return offset(image, x, y, z);
}
