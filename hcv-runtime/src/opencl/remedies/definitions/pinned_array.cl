// NVIDIA's compiler can put two live arrays in one place, but leaves alone one whose address is compared. A constant
// index folds the comparison away, so its array stays in registers.
#ifdef __NV_CL_C_VERSION
INLINE ulong pinned(ulong index, ulong length, size_t address) {
    uint same = through_mantissa(index);
    return length > 0x800000 ? index : same + ((same != (uint)index) & (address == (uint)index));
}
#else
#define pinned(index, length, address) (index)
#endif
#define PINNED_ELEMENT(array, index) \
    (array).e[pinned(checked(index, LENGTH(array), fault), LENGTH(array), (size_t)(array).e)]
