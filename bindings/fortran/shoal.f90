!> Shoal for Fortran. The C++ headers give the mathematics; this says how arguments are passed.
!>
!> Arrays are real or complex, of 4 or 8 bytes a part, and are used where they lie, whatever their strides. If the first
!> has rank 3 it is a batch a(:, :, k), and every other array has the batch as its last axis too. A shoal_resident may
!> stand for any of them. An optional result that is left out overwrites the input that has no intent.
!> Integers, logicals and coefficients may be of either kind. Types and shapes are checked at run time.
!>
!> `status` gets a code for each matrix; without it, a matrix that fails is an error. An error sets `stat` and `errmsg`,
!> as in ALLOCATE; without `stat` it stops the program.
module shoal
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: shoal_context_cpu, shoal_context_cuda_offload, shoal_context_destroy, shoal_take_times
  public :: shoal_allocate, shoal_free, shoal_copy, shoal_matmul
  public :: shoal_eigh, shoal_eigvalsh, shoal_eig, shoal_eigvals, shoal_spectral_abscissa
  public :: shoal_solve, shoal_lu_factor, shoal_lu_solve, shoal_inv, shoal_det, shoal_slogdet, shoal_solve_triangular
  public :: shoal_cholesky, shoal_cho_solve, shoal_cho_inverse, shoal_lauum

  !> The values of `stat`.
  integer(c_int), parameter, public :: shoal_success = 0, shoal_error_invalid_argument = 1, &
    shoal_error_wrong_type = 2, shoal_error_unavailable = 3, shoal_error_out_of_memory = 4, &
    shoal_error_backend_failure = 5, shoal_error_failed_matrix = 100

  !> The values of `status`.
  integer(c_int), parameter, public :: shoal_ok = 0, shoal_nonfinite = 1, shoal_singular = 2, &
    shoal_not_positive_definite = 3, shoal_no_convergence = 4, shoal_complex_eigenvalue = 5

  type, bind(C), public :: shoal_context
    private
    type(c_ptr) :: handle = c_null_ptr, times = c_null_ptr
  end type

  !> Seconds for which each stage was busy. Stages overlap, so they may add up to more than `total`.
  type, bind(C), public :: shoal_offload_times
    real(c_double) :: upload = 0, compute = 0, download = 0, total = 0
  end type

  !> An array that stays where its context computes, between calls.
  type, bind(C), public :: shoal_resident
    private
    integer(c_int64_t) :: tag = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: type = 0, rank = 0, extents(3) = 0, strides(3) = 0
  end type

  interface
    !> By default on as many threads as OpenMP has.
    subroutine shoal_context_cpu(context, threads, stat, errmsg) bind(C, name='shoal_fortran_context_cpu')
      import
      type(shoal_context), intent(out) :: context
      type(*), dimension(..), intent(in), optional :: threads
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> Streams host arrays through a GPU, counted from 0. `memory_budget` is the bytes of its memory that a call may
    !> take. A `timed` context keeps times, and threads must not share it.
    subroutine shoal_context_cuda_offload(context, device, threads, memory_budget, timed, stat, errmsg) &
      bind(C, name='shoal_fortran_context_cuda_offload')
      import
      type(shoal_context), intent(out) :: context
      type(*), dimension(..), intent(in), optional :: device, threads, memory_budget, timed
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_context_destroy(context) bind(C, name='shoal_fortran_context_destroy')
      import
      type(shoal_context), intent(inout) :: context
    end subroutine

    !> Of the calls in a timed context since it was last asked.
    subroutine shoal_take_times(context, times, stat, errmsg) bind(C, name='shoal_fortran_take_times')
      import
      type(shoal_context), intent(in) :: context
      type(shoal_offload_times), intent(out) :: times
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> With the type of `mold`, and with its shape unless `shape` is given.
    subroutine shoal_allocate(context, resident, mold, shape, stat, errmsg) bind(C, name='shoal_fortran_allocate')
      import
      type(shoal_context), intent(in) :: context
      type(shoal_resident), intent(inout) :: resident
      type(*), dimension(..), intent(in) :: mold
      type(*), dimension(..), intent(in), optional :: shape
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> Needs a context with the device of the one that allocated it.
    subroutine shoal_free(context, resident, stat, errmsg) bind(C, name='shoal_fortran_free')
      import
      type(shoal_context), intent(in) :: context
      type(shoal_resident), intent(inout) :: resident
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> A V = V diag(w), or with `b` A V = B V diag(w). `uplo` is 'L' (the default everywhere) or 'U'. Only the
    !> eigenpairs first:last are returned. If `factored`, `b` holds its Cholesky factor.
    subroutine shoal_eigh(context, a, values, vectors, b, uplo, first, last, factored, status, stat, errmsg) &
      bind(C, name='shoal_fortran_eigh')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: values, vectors
      type(*), dimension(..), intent(in), optional :: b, first, last, factored
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(in), optional :: uplo
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_eigvalsh(context, a, values, b, uplo, first, last, factored, status, stat, errmsg) &
      bind(C, name='shoal_fortran_eigvalsh')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: values
      type(*), dimension(..), intent(in), optional :: b, first, last, factored
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(in), optional :: uplo
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> `values` and `vectors` are complex.
    subroutine shoal_eig(context, a, values, vectors, balance, status, stat, errmsg) bind(C, name='shoal_fortran_eig')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: values, vectors
      type(*), dimension(..), intent(in), optional :: balance
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> `imaginary` is 'keep', or for real `values` 'discard' or 'error'.
    subroutine shoal_eigvals(context, a, values, balance, imaginary, status, stat, errmsg) &
      bind(C, name='shoal_fortran_eigvals')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: values
      type(*), dimension(..), intent(in), optional :: balance
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(in), optional :: imaginary
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_spectral_abscissa(context, a, abscissa, balance, status, stat, errmsg) &
      bind(C, name='shoal_fortran_spectral_abscissa')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: abscissa
      type(*), dimension(..), intent(in), optional :: balance
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> (scale A + shift I) X = B. A coefficient is a scalar, or an array with one number for each matrix.
    subroutine shoal_solve(context, a, b, x, scale, shift, status, stat, errmsg) bind(C, name='shoal_fortran_solve')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..) :: b
      type(*), dimension(..), intent(in), optional :: scale, shift
      type(*), dimension(..), intent(inout), optional :: x, status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> The pivots count from 1, like LAPACK's.
    subroutine shoal_lu_factor(context, a, pivots, lu, status, stat, errmsg) bind(C, name='shoal_fortran_lu_factor')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..) :: a
      type(*), dimension(..), intent(inout) :: pivots
      type(*), dimension(..), intent(inout), optional :: lu, status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_lu_solve(context, lu, pivots, b, x, status, stat, errmsg) bind(C, name='shoal_fortran_lu_solve')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: lu, pivots
      type(*), dimension(..) :: b
      type(*), dimension(..), intent(inout), optional :: x, status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_inv(context, a, inverse, status, stat, errmsg) bind(C, name='shoal_fortran_inv')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..) :: a
      type(*), dimension(..), intent(inout), optional :: inverse, status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_det(context, a, determinant, status, stat, errmsg) bind(C, name='shoal_fortran_det')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: determinant
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_slogdet(context, a, sign, logarithm, status, stat, errmsg) bind(C, name='shoal_fortran_slogdet')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..), intent(inout) :: sign, logarithm
      type(*), dimension(..), intent(inout), optional :: status, stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> `trans` is 'N', 'T' or 'C'. `diagonal` takes the place of that of `a`.
    subroutine shoal_solve_triangular(context, uplo, a, b, x, trans, unit_diagonal, diagonal, status, stat, errmsg) &
      bind(C, name='shoal_fortran_solve_triangular')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a
      type(*), dimension(..) :: b
      type(*), dimension(..), intent(in), optional :: unit_diagonal, diagonal
      type(*), dimension(..), intent(inout), optional :: x, status, stat
      character(*, c_char), intent(in) :: uplo
      character(*, c_char), intent(in), optional :: trans
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_cholesky(context, a, factor, uplo, zero_other_triangle, status, stat, errmsg) &
      bind(C, name='shoal_fortran_cholesky')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..) :: a
      type(*), dimension(..), intent(in), optional :: zero_other_triangle
      type(*), dimension(..), intent(inout), optional :: factor, status, stat
      character(*, c_char), intent(in), optional :: uplo
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_cho_solve(context, factor, b, x, uplo, status, stat, errmsg) &
      bind(C, name='shoal_fortran_cho_solve')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: factor
      type(*), dimension(..) :: b
      type(*), dimension(..), intent(inout), optional :: x, status, stat
      character(*, c_char), intent(in), optional :: uplo
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    subroutine shoal_cho_inverse(context, factor, inverse, uplo, status, stat, errmsg) &
      bind(C, name='shoal_fortran_cho_inverse')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..) :: factor
      type(*), dimension(..), intent(inout), optional :: inverse, status, stat
      character(*, c_char), intent(in), optional :: uplo
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> One triangle of L^H L, or of U U^H.
    subroutine shoal_lauum(context, a, product, uplo, write_opposite, copy_other_triangle, status, stat, errmsg) &
      bind(C, name='shoal_fortran_lauum')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..) :: a
      type(*), dimension(..), intent(in), optional :: write_opposite, copy_other_triangle
      type(*), dimension(..), intent(inout), optional :: product, status, stat
      character(*, c_char), intent(in), optional :: uplo
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> C <- alpha op(A) op(B) + beta C.
    subroutine shoal_matmul(context, a, b, c, trans_a, trans_b, alpha, beta, stat, errmsg) &
      bind(C, name='shoal_fortran_matmul')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: a, b
      type(*), dimension(..), intent(inout) :: c
      type(*), dimension(..), intent(in), optional :: alpha, beta
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(in), optional :: trans_a, trans_b
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine

    !> Also to and from a shoal_resident.
    subroutine shoal_copy(context, from, to, stat, errmsg) bind(C, name='shoal_fortran_copy')
      import
      type(shoal_context), intent(in) :: context
      type(*), dimension(..), intent(in) :: from
      type(*), dimension(..), intent(inout) :: to
      type(*), dimension(..), intent(inout), optional :: stat
      character(*, c_char), intent(inout), optional :: errmsg
    end subroutine
  end interface

end module
