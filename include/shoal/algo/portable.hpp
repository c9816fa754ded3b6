// The spellings that differ between a host compiler and nvcc.
#pragma once

// Algorithms are always inlined: with a constant size their loops then unroll and their arrays become registers.
#ifdef __CUDACC__
#define SHOAL_INLINE __host__ __device__ __forceinline__
#define SHOAL_INLINE_LAMBDA __attribute__((always_inline))
#elif defined(SHOAL_QUICK_BUILD)  // For tests and sanitized builds, which would rather compile quickly.
#define SHOAL_INLINE inline
#define SHOAL_INLINE_LAMBDA
#else
#define SHOAL_INLINE [[gnu::always_inline]] inline
#define SHOAL_INLINE_LAMBDA __attribute__((always_inline))
#endif

// A GPU keeps an array in registers only if every index into it is known at compile time.
#ifdef __CUDA_ARCH__
#define SHOAL_UNROLL _Pragma("unroll")
#define SHOAL_NO_UNROLL _Pragma("unroll 1")
#define SHOAL_PRAGMA(text) _Pragma(#text)
#define SHOAL_UNROLL_BY(count) SHOAL_PRAGMA(unroll(count))
#else
#ifdef SHOAL_CONSTANT_SIZES  // A file may promise this, and a CPU then unrolls the same loops.
#define SHOAL_UNROLL _Pragma("GCC unroll 16")
#else
#define SHOAL_UNROLL
#endif
#define SHOAL_NO_UNROLL
#define SHOAL_UNROLL_BY(count)
#endif

// For loops whose bounds are always constants, which a CPU then unrolls too.
#ifdef __CUDACC__
#define SHOAL_UNROLL_FIXED SHOAL_UNROLL
#else
#define SHOAL_UNROLL_FIXED _Pragma("GCC unroll 16")
#endif
