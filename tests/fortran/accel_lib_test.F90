!> The module accel_lib, on the device that SHOAL_DEVICE names. It is built with default integers of 4 bytes, and of 8.
program accel_lib_test
  use, intrinsic :: iso_c_binding, only: c_associated
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use accel_lib
  use checks
  implicit none
  type(cuda_context) :: context
  integer(int32) :: err

  context = cuda_init(err)
  call expect(err /= 0 .and. .not. c_associated(context%c_ctx), 'no context before load_cuda')
  call expect(load_cuda() == 0, 'a back end')
  context = cuda_init(err)
  if (err /= 0) call skip_without_gpu()

  call test_single(4)
  call test_double(4)
  call test_single(70)
  call test_double(70)

  call cuda_finalize(context, err)
  call expect(err == 0, 'cuda_finalize')
  call cuda_finalize(context, err)
  call expect(err /= 0, 'no second cuda_finalize')
  call finish()

contains

#define TEST_NAME test_single
#define WP real32
#define SYEVD cuda_ssyevd
#define SYGVD cuda_ssygvd
#define GEMM cuda_sgemm
#include "accel_routines_test.inc"

#define TEST_NAME test_double
#define WP real64
#define SYEVD cuda_dsyevd
#define SYGVD cuda_dsygvd
#define GEMM cuda_dgemm
#include "accel_routines_test.inc"

end program
