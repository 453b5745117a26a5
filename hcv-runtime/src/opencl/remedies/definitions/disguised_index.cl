// Where an index is a constant on one path only, NVIDIA's compiler misses the stores to that element. It cannot follow
// a number through a float's mantissa, yet still folds one that is constant on all paths.
#ifdef __NV_CL_C_VERSION
INLINE uint through_mantissa(uint index) {
    float shifted = as_float(as_uint(0x1p23f) | index);
    return as_uint(shifted + shifted) & 0x7fffff;
}
#define disguised(index, length) ((length) > 0x800000 ? (index) : through_mantissa(index))
#else
#define disguised(index, length) (index)
#endif
#define DISGUISED_ELEMENT(array, index) (array).e[disguised(checked(index, LENGTH(array), fault), LENGTH(array))]
