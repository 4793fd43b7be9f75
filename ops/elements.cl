/* elements.cl: reading and writing elements of any dtype, one or a vector at a time, without cl_khr_fp16.
 *
 * A dtype is one of the tokens fp32, fp16, bf16, int32, int8 and u8; a type is float or int; n is 1, 2, 4, 8 or 16.
 * Pointers are to global memory and need only an element's alignment. */
#ifndef ELEMENTS_CL
#define ELEMENTS_CL

#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define CLANG_CPU 1
#else
#define CLANG_CPU 0
#endif

/* LLVM cuts 512-bit vectors in two, which halves the registers, in a function that does not ask for them. */
#if CLANG_CPU && defined(__AVX512F__)
#define FULL_WIDTH __attribute__((min_vector_width(512)))
#else
#define FULL_WIDTH
#endif
#define INLINE static inline __attribute__((always_inline)) FULL_WIDTH
#define NO_INLINE static __attribute__((noinline)) FULL_WIDTH

/* The type of an element in memory. */
#define STORED(dtype) PASTE(STORED_, dtype)
#define STORED_fp32 float
#define STORED_fp16 ushort
#define STORED_bf16 ushort
#define STORED_int32 int
#define STORED_int8 char
#define STORED_u8 uchar

/* Appends n to a type or to a built-in function, unless it is 1. */
#define VECTOR(name, n) PASTE(WIDENED_, n)(name)
#define WIDENED_1(name) name
#define WIDENED_2(name) name##2
#define WIDENED_4(name) name##4
#define WIDENED_8(name) name##8
#define WIDENED_16(name) name##16

#define SCALAR_OR_VECTOR(n, scalar, vector) PASTE(PICK_, n)(scalar, vector)
#define PICK_1(scalar, vector) scalar
#define PICK_2(scalar, vector) vector
#define PICK_4(scalar, vector) vector
#define PICK_8(scalar, vector) vector
#define PICK_16(scalar, vector) vector

#define BITS_AS(type, n, x) VECTOR(PASTE(as_, type), n)(x)

#if CLANG_CPU /* PoCL's vloadn, vstoren and conversions go element by element and are not always merged again. */
#define UNALIGNED(type, n) struct __attribute__((packed, may_alias)) { VECTOR(type, n) value; }
#define READ_VECTOR(type, n, p) (((__global const UNALIGNED(type, n) *)(p))->value)
#define WRITE_VECTOR(type, n, p, x) (((__global UNALIGNED(type, n) *)(p))->value = (x))
#define CAST_VECTOR(type, n, x) __builtin_convertvector(x, VECTOR(type, n))
#else
#define READ_VECTOR(type, n, p) VECTOR(vload, n)(0, p)
#define WRITE_VECTOR(type, n, p, x) VECTOR(vstore, n)(x, 0, p)
#define CAST_VECTOR(type, n, x) VECTOR(PASTE(convert_, type), n)(x)
#endif
#define READ_RAW(type, n, p) SCALAR_OR_VECTOR(n, (*(p)), READ_VECTOR(type, n, p))
#define WRITE_RAW(type, n, p, x) SCALAR_OR_VECTOR(n, (*(p) = (x)), WRITE_VECTOR(type, n, p, x))

/* As a cast in C, lane by lane. */
#define CAST(type, n, x) SCALAR_OR_VECTOR(n, ((type)(x)), CAST_VECTOR(type, n, x))

/* The n elements at p, as a vector of `type`. */
#define LOAD_AS(type, dtype, n, p) CAST(type, n, PASTE(LOAD_, dtype)(n, p))
#define LOAD_fp32(n, p) READ_RAW(float, n, p)
#define LOAD_bf16(n, p) BITS_AS(float, n, CAST(uint, n, READ_RAW(ushort, n, p)) << 16)
#define LOAD_int32(n, p) READ_RAW(int, n, p)
#define LOAD_int8(n, p) READ_RAW(char, n, p)
#define LOAD_u8(n, p) READ_RAW(uchar, n, p)

/* Writes a vector of `type` to the n elements at p, rounding to nearest even. Integers saturate. */
#define STORE_FROM(type, dtype, n, p, x)                                                                               \
    do {                                                                                                               \
        const VECTOR(type, n) stored_value = (x);                                                                      \
        PASTE(STORE_, dtype)(n, p, stored_value);                                                                      \
    } while (0)
#define STORE_fp32(n, p, x) WRITE_RAW(float, n, p, CAST(float, n, x))
#define STORE_bf16(n, p, x) WRITE_RAW(ushort, n, p, CAST(ushort, n, BF16_BITS(BITS_AS(uint, n, CAST(float, n, x)))))
#define STORE_int32(n, p, x) STORE_WHOLE(int, n, p, x)
#if CLANG_CPU /* PoCL's saturating conversions are slower than the memory. */
#define STORE_int8(n, p, x) WRITE_RAW(char, n, p, CAST(char, n, CLAMPED(n, CAST(float, n, x), -128.0f, 127.0f)))
#define STORE_u8(n, p, x) WRITE_RAW(uchar, n, p, CAST(uchar, n, CLAMPED(n, CAST(float, n, x), 0.0f, 255.0f)))
/* The sum's lowest bits are the nearest whole number. */
#define CLAMPED(n, x, low, high) BITS_AS(int, n, (x == x ? (x < low ? low : x > high ? high : x) : 0.0f) + 0x1.8p23f)
#else
#define STORE_int8(n, p, x) STORE_WHOLE(char, n, p, x)
#define STORE_u8(n, p, x) STORE_WHOLE(uchar, n, p, x)
#endif
#define STORE_WHOLE(type, n, p, x) WRITE_RAW(type, n, p, PASTE(VECTOR(convert_##type, n), _sat_rte)(NAN_AS_0(x)))
#define NAN_AS_0(x) ((x) == (x) ? (x) : 0) /* Not every driver's conversion does this, as it should. */
#define BF16_BITS(u) ((((u) & 0x7fffffffu) > 0x7f800000u ? (u) | 0x400000u : (u) + 0x7fffu + ((u) >> 16 & 1u)) >> 16)

/* PoCL converts fewer than four halves in software, and crashes on more unless they are aligned as a whole. */
#if CLANG_CPU && defined(__F16C__)
#define LOAD_fp16(n, p) PASTE(LOAD_HALF_, n)(p)
#define LOAD_HALF_1(p) __builtin_load_halff((__global const half *)(p))
#define LOAD_HALF_2(p) ((float2)(LOAD_HALF_1(p), LOAD_HALF_1((p) + 1)))
#define LOAD_HALF_4(p) OPAQUE(float4, __builtin_ia32_vcvtph2ps((short8)(READ_VECTOR(short, 4, p), (short4)0)))
#define LOAD_HALF_8(p) OPAQUE(float8, __builtin_ia32_vcvtph2ps256(READ_VECTOR(short, 8, p)))
/* Where LLVM sees that floats were halves, it compares them as halves, one lane at a time. */
#define OPAQUE(type, x) ({ type opaque = (x); __asm__("" : "+v"(opaque)); opaque; })
#define STORE_fp16(n, p, x) PASTE(STORE_HALF_, n)(p, CAST(float, n, x))
#define STORE_HALF_1(p, x) __builtin_store_halff(x, (__global half *)(p))
#define STORE_HALF_2(p, x) (STORE_HALF_1(p, (x).lo), STORE_HALF_1((p) + 1, (x).hi))
#define STORE_HALF_4(p, x) WRITE_VECTOR(short, 4, p, as_short8(__builtin_ia32_vcvtps2ph(x, 0)).lo)
#define STORE_HALF_8(p, x) WRITE_VECTOR(short, 8, p, as_short8(__builtin_ia32_vcvtps2ph256(x, 0)))
#ifdef __AVX512F__
#define LOAD_HALF_16(p) OPAQUE(float16, __builtin_ia32_vcvtph2ps512_mask(READ_VECTOR(short, 16, p), (float16)0, -1, 4))
#define STORE_HALF_16(p, x) WRITE_VECTOR(short, 16, p, __builtin_ia32_vcvtps2ph512_mask(x, 0, (short16)0, -1))
#else
#define LOAD_HALF_16(p) ((float16)(LOAD_HALF_8(p), LOAD_HALF_8((p) + 8)))
#define STORE_HALF_16(p, x) (STORE_HALF_8(p, (x).lo), STORE_HALF_8((p) + 8, (x).hi))
#endif
#else
#define LOAD_fp16(n, p) LOAD_HALF(n, p)
#define LOAD_HALF(n, p) VECTOR(vload_half, n)(0, (__global const half *)(p))
#define STORE_fp16(n, p, x) STORE_HALF(n, p, CAST(float, n, x))
#define STORE_HALF(n, p, x) VECTOR(vstore_half, n)(x, 0, (__global half *)(p))
#endif

#endif
