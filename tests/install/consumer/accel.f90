program accel
  use, intrinsic :: iso_fortran_env, only: int32, real64
  use accel_lib
  implicit none
  integer, parameter :: n = 100
  real(real64), save :: a(n, n) = 1, values(n)
  type(cuda_context) :: context
  integer(int32) :: err
  integer :: i

  do i = 1, n
    a(i, i) = 2
  end do
  err = load_cuda()
  context = cuda_init(err)
  call cuda_dsyevd(context, n, a, values, err)
  if (err /= 0) error stop 'no eigenvalues'
  call cuda_finalize(context, err)
  if (.not. abs(values(1) - 1) + abs(values(n) - (n + 1)) < 1e-10) error stop 'wrong eigenvalues'
end program
