// NVIDIA's compiler spends a shift and a mask on each use of a byte, where the hardware needs one permutation in all.
#ifdef __NV_CL_C_VERSION
INLINE int byte_of(uint word, uint index) {
    uint byte;
    asm("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(0x4440 + index));
    return byte;
}
#else
#define byte_of(word, index) wrap_uchar((word) >> 8 * (index))
#endif
