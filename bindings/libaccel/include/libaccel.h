/* The interface of libaccel.so, which programs link. It passes each call of libaccel_cuda.h on to libaccel_cuda.so. */
#ifndef LIBACCEL_H
#define LIBACCEL_H

#include "libaccel_cuda.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Opens libaccel_cuda.so, and returns 0 if it is loaded. Until then every other call fails. It needs no GPU. */
LIBACCEL_API int load_cuda(void);

#ifdef __cplusplus
}
#endif

#endif
