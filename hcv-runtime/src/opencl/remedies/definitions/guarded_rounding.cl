// PoCL rounds by way of an `int`. Where its compiler sees a number that is too large for one, it drops the whole branch.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define ROUNDED(how, value) (fabs(value) < (sizeof(value) == 4 ? 0x1p23f : 0x1p52f) ? how(value) : (value))
#else
#define ROUNDED(how, value) how(value)
#endif
