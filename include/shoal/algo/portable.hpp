// The two spellings that differ between a host compiler and nvcc.
#pragma once

// Algorithms are always inlined: with a constant size their loops then unroll and their arrays become registers.
#ifdef __CUDACC__
#define SHOAL_INLINE __host__ __device__ __forceinline__
#else
#define SHOAL_INLINE [[gnu::always_inline]] inline
#endif

// A GPU keeps an array in registers only if every index into it is known at compile time.
#ifdef __CUDA_ARCH__
#define SHOAL_UNROLL _Pragma("unroll")
#define SHOAL_NO_UNROLL _Pragma("unroll 1")
#else
#define SHOAL_UNROLL
#define SHOAL_NO_UNROLL
#endif
