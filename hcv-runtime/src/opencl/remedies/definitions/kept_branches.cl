// NVIDIA's optimiser turns a branch into a selection, a minimum or an absolute value, and each of those can lose a sign.
// It cannot do so to a branch that holds assembly, and the assembler then removes the branch correctly. The line's
// number keeps the optimiser from moving equal statements out of both arms.
#ifdef __NV_CL_C_VERSION
#define KEEP_BRANCH asm volatile("" :: "n"(__LINE__))
#else
#define KEEP_BRANCH
#endif
