/* aligned.cl: quicker forms of elements.cl's macros, for an operation that defines ALIGNED as 1. It thereby promises
 * that every vector which it reads or writes has VW elements, and lies at a multiple of its size. */

/* A GPU moves a vector in one instruction, and a CPU writes it past the caches, only if it is known to be aligned. */
#if ALIGNED && VW > 1 && (STREAM || !CLANG_CPU)
#undef WRITE_VECTOR
#if CLANG_CPU
#define WRITE_VECTOR(type, n, p, x) __builtin_nontemporal_store(x, (__global VECTOR(type, n) *)(p))
#else
#define WRITE_VECTOR(type, n, p, x) (*(__global VECTOR(type, n) *)(p) = (x))
#undef READ_VECTOR
#define READ_VECTOR(type, n, p) (*(__global const VECTOR(type, n) *)(p))
#undef LOAD_HALF
#define LOAD_HALF(n, p)                                                                                                \
    SCALAR_OR_VECTOR(n, vload_half(0, (__global const half *)(p)), from_halves(READ_RAW(ushort, n, p)))
INLINE VECTOR(float, VW) from_halves(VECTOR(ushort, VW) bits)
{
    return VECTOR(vload_half, VW)(0, (const half *)&bits);
}
#endif
#undef STORE_HALF
#define STORE_HALF(n, p, x)                                                                                            \
    SCALAR_OR_VECTOR(n, vstore_half(x, 0, (__global half *)(p)), WRITE_RAW(ushort, n, p, to_halves(x)))
INLINE VECTOR(ushort, VW) to_halves(VECTOR(float, VW) x)
{
    VECTOR(ushort, VW) bits;
    VECTOR(vstore_half, VW)(x, 0, (half *)&bits);
    return bits;
}
#endif
