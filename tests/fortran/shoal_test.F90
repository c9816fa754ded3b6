!> The module shoal, on the device that SHOAL_DEVICE names. It is built with default integers of 4 bytes, and of 8.
module shoal_tests
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use checks
  use shoal
  implicit none

  type(shoal_context) :: context
  integer :: stat
  character(300) :: errmsg

contains

#define SCALAR real(WP)
#define ADJOINT(m) transpose(m)
#define TEST_NAME test_real32
#define WP real32
#include "operations.inc"
#define TEST_NAME test_real64
#define WP real64
#include "operations.inc"
#undef SCALAR
#undef ADJOINT
#define SCALAR complex(WP)
#define ADJOINT(m) conjg(transpose(m))
#define TEST_NAME test_complex64
#define WP real32
#include "operations.inc"
#define TEST_NAME test_complex128
#define WP real64
#include "operations.inc"

  subroutine expect_error(code, words)
    integer(int32), intent(in) :: code
    character(*), intent(in) :: words
    call expect(stat == code .and. index(errmsg, words) > 0, words // ', got: ' // trim(errmsg))
  end subroutine

  subroutine test_sections()
    type :: cell
      real(real64) :: mass, speed
    end type
    real(real64) :: a(9, 8), c(7, 7), wanted(7, 7)
    real(real64), allocatable :: shifted(:, :)
    complex(real64) :: z(3, 3), before(3, 3)
    type(cell) :: cells(3)
    call randomize(a)
    call randomize(c)
    call randomize(z)
    wanted = c
    wanted(7:1:-3, 2:4) = matmul(a(1:9:4, 8:1:-2), transpose(a(2:4, 1:4)))
    call shoal_matmul(context, a(1:9:4, 8:1:-2), transpose(a(2:4, 1:4)), c(7:1:-3, 2:4))
    call expect(all(abs(c - wanted) < 1e-14), 'strided and reversed sections, and nothing beside them')

    allocate (shifted(-1:1, 0:2), source=a(:3, :3))
    before = z
    call shoal_copy(context, shifted, z%im)
    call expect(all(abs(z - cmplx(before%re, a(:3, :3), real64)) <= 0), 'other lower bounds, and a complex part')
    cells = [cell(1, 2), cell(3, 4), cell(5, 6)]
    call shoal_matmul(context, shifted, cells%mass, cells%speed)
    call expect(all(abs(cells%speed - matmul(shifted, [1, 3, 5])) < 1e-14), 'components')

    ! Copies of the sections would not overlap.
    call shoal_copy(context, a(1:5:2, :), a(3:7:2, :), stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'overlaps')
    call shoal_eigh(context, a(:0, :0), a(:0, 1), c(:0, :0), stat=stat)
    call expect(stat == shoal_success, 'empty arrays')
  end subroutine

  subroutine test_failed_matrices()
    real(real64) :: a(2, 2, 3), l(2, 2, 3), w(2)
    integer(int32) :: narrow(3), one
    integer(int64) :: wide(6)
    a = reshape([2, 1, 1, 2, 1, 2, 2, 1, 0, 1, -1, 0], shape(a))
    wide = -1
    call shoal_cholesky(context, a, l, status=narrow)
    call shoal_cholesky(context, a, l, status=wide(6:1:-2))
    call expect(all(narrow == [shoal_ok, shoal_not_positive_definite, shoal_not_positive_definite]), 'statuses')
    call expect(all(wide(6:1:-2) == narrow) .and. all(wide(1::2) == -1), 'statuses in a section of 8-byte integers')
    call expect(ieee_is_nan(l(1, 1, 2)) .and. abs(l(1, 1, 1)**2 - 2) < 1e-14, 'NaN in failed matrices alone')
    call shoal_cholesky(context, a, l, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_failed_matrix, '2 of 3 matrices failed; the first, number 2, is not positive')
    call shoal_eigvals(context, a(:, :, 3), w, imaginary='error', status=one)
    call expect(one == shoal_complex_eigenvalue, 'the status of one matrix')
    call shoal_lu_solve(context, a(:, :, 1), [2_int64**32 + 1, 2_int64], w, status=one)
    call expect(one /= shoal_ok, 'no pivot that wraps around')
  end subroutine

  subroutine test_misuse()
    type(shoal_context) :: unset
    type(shoal_offload_times) :: times
    real(real64) :: a(2, 2), w(2), batch(2, 2, 3)
    real(real64), allocatable :: missing(:, :)
    real(real32) :: single(2)
    integer :: numbers(2, 2)
    character(9) :: short
    a = 1
    w = 7
    batch = 1
    numbers = 1
    call shoal_inv(unset, a, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'shoal_inv: context is not set')
    call shoal_inv(context, numbers, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_wrong_type, 'a has another type')
    call shoal_eigvalsh(context, a, single, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_wrong_type, 'values has type float32, expected float64')
    call shoal_eigvalsh(context, a, w(:1), stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'values has shape')
    call shoal_eigvalsh(context, a, w, uplo='X', stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, "uplo is 'X', expected 'L' or 'U'")
    call shoal_eigvalsh(context, a, w, first=0, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'first:last is 0:2, expected a part of 1:2')
    call shoal_eigvalsh(context, a, w, last=2.0, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_wrong_type, 'last has another type')
    call shoal_eigvalsh(context, a, w, b=a, factored='N', stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_wrong_type, 'expected one logical')
    call shoal_inv(context, batch, status=numbers(:, 1), stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'status has shape (2), expected (3)')
    call shoal_inv(context, a, batch, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'inverse has rank 3')
    allocate (missing, mold=a)
    deallocate (missing)
    call shoal_matmul(context, a, a, missing, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'c is not allocated')
    call shoal_take_times(unset, times, stat=stat, errmsg=short)
    call expect(stat /= shoal_success .and. short == 'shoal_tak', 'a message cut to its room')
    call expect(all(abs(w - 7) <= 0) .and. all(abs(a - 1) <= 0) .and. all(abs(batch - 1) <= 0), 'nothing written')
  end subroutine

  subroutine test_resident_factor()
    integer, parameter :: n = 80
    real(real64) :: h(n, n), s(n, n), c(n, n), w(n)
    type(shoal_resident) :: factor, vectors
    integer :: i
    call randomize(h)
    h = h + transpose(h)
    s = h / n
    do i = 1, n
      s(i, i) = 1
    end do
    call shoal_allocate(context, factor, mold=s)
    call shoal_allocate(context, vectors, mold=0.0_real64, shape=[n, n])
    call shoal_cholesky(context, s, factor)
    call shoal_eigh(context, h, w, vectors, b=factor, factored=.true.)
    call shoal_copy(context, vectors, c)
    call expect(all(abs(matmul(h, c) - matmul(s, c) * spread(w, 1, n)) < 1e-11), 'resident matrices')
    call shoal_allocate(context, factor, mold=s, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'allocated already')
    call shoal_free(context, factor)
    call shoal_free(context, vectors)
    call shoal_copy(context, vectors, c, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'from is not allocated')
    call shoal_allocate(context, factor, mold=s, shape=[2_int64**40, 2_int64**40], stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_invalid_argument, 'more than any memory holds')
  end subroutine

  subroutine test_budget_and_times()
    type(shoal_context) :: tight
    type(shoal_offload_times) :: times
    real(real64), allocatable :: a(:, :)
    real(real64) :: w(1000)
    allocate (a(1000, 1000), source=1.0_real64)
    w = 7
    call shoal_context_cuda_offload(tight, device=0, memory_budget=4 * 2**20, timed=.true.)
    call shoal_eigvalsh(tight, a, w, stat=stat, errmsg=errmsg)
    call expect_error(shoal_error_out_of_memory, 'bytes')
    call expect(all(abs(w - 7) <= 0), 'nothing written by a refused call')
    call shoal_eigvalsh(tight, a(:20, :20), w(:20))
    call shoal_take_times(tight, times)
    call expect(abs(w(20) - 20) < 1e-12 .and. times%compute > 0 .and. times%total > 0, 'times')
    call shoal_take_times(tight, times)
    call expect(times%total <= 0, 'times that start anew')
    call shoal_context_destroy(tight)
  end subroutine

end module

program shoal_test
  use shoal_tests
  implicit none
  real(real64) :: zero(1, 1) = 0
  integer :: n

  if (on_cpu()) then
    call shoal_context_cpu(context, threads=2)
  else
    call shoal_context_cuda_offload(context, stat=stat)
    if (stat == shoal_error_unavailable) call skip_without_gpu()
    call test_budget_and_times()
  end if
  if (command_argument_count() > 0) then
    call shoal_inv(context, zero)
    print '(a)', 'the program went on'
  end if

  do n = 4, 70, 66
    call test_real32(n)
    call test_real64(n)
    call test_complex64(n)
    call test_complex128(n)
  end do
  call test_sections()
  call test_failed_matrices()
  call test_misuse()
  call test_resident_factor()
  call shoal_context_destroy(context)
  call finish()
end program
