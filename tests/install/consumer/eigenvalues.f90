program eigenvalues
  use, intrinsic :: iso_fortran_env, only: real64
  use shoal
  implicit none
  integer, parameter :: n = 100
  real(real64), save :: a(n, n) = 1, values(n)
  type(shoal_context) :: context
  integer :: i

  do i = 1, n
    a(i, i) = 2
  end do
  call shoal_context_cpu(context)
  call shoal_eigvalsh(context, a, values)
  call shoal_context_destroy(context)
  if (.not. abs(values(1) - 1) + abs(values(n) - (n + 1)) < 1e-10) error stop 'wrong eigenvalues'
end program
