!> The Fortran interface of libaccel.so; libaccel_cuda.h gives the contracts.
!>
!> Sizes are integers of 4 or 8 bytes, and `err` has 4. An array may be larger than the sizes say, and may be a section.
!> A matrix is copied only if its rows are strided or its columns run backwards.
module accel_lib
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: cuda_context, load_cuda, cuda_init, cuda_finalize
  public :: cuda_ssyevd, cuda_dsyevd, cuda_ssygvd, cuda_dsygvd, cuda_sgemm, cuda_dgemm

  type :: cuda_context
    type(c_ptr) :: c_ctx = c_null_ptr
  end type

  !> A matrix as C takes it.
  type :: columns
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: pitch = 0
  end type

  interface
    integer(c_int) function load_cuda() bind(C)
      import
    end function

    type(c_ptr) function c_init(err) bind(C, name='cuda_init')
      import
      integer(c_int), intent(out) :: err
    end function

    subroutine c_finalize(ctx, err) bind(C, name='cuda_finalize')
      import
      type(c_ptr), value :: ctx
      integer(c_int), intent(out) :: err
    end subroutine
  end interface

contains

  type(cuda_context) function cuda_init(err) result(ctx)
    integer(c_int), intent(out) :: err
    ctx%c_ctx = c_init(err)
  end function

  !> Leaves `ctx` null, so that a later use is an error.
  subroutine cuda_finalize(ctx, err)
    type(cuda_context) :: ctx
    integer(c_int), intent(out) :: err
    call c_finalize(ctx%c_ctx, err)
    ctx%c_ctx = c_null_ptr
  end subroutine

#define REAL_KIND c_float
#define C_PREFIX 'cuda_s'
#define SYEVD cuda_ssyevd
#define SYGVD cuda_ssygvd
#define GEMM cuda_sgemm
#define LOCATE locate_single
#include "accel_routines.inc"

#define REAL_KIND c_double
#define C_PREFIX 'cuda_d'
#define SYEVD cuda_dsyevd
#define SYGVD cuda_dsygvd
#define GEMM cuda_dgemm
#define LOCATE locate_double
#include "accel_routines.inc"

  !> This and `require_room` report only the first failure of a call.
  subroutine read_size(routine, name, given, number, err)
    character(*), intent(in) :: routine, name
    class(*), intent(in) :: given
    integer(c_int64_t), intent(out) :: number
    integer(c_int), intent(inout) :: err
    select type (given)
    type is (integer(c_int32_t))
      number = given
    type is (integer(c_int64_t))
      number = given
    class default
      number = 0
      if (err == 0) write (error_unit, '(5a)') 'libaccel: ', routine, ': ', name, ' is no integer of 4 or 8 bytes'
      flush (error_unit)
      err = 1
    end select
  end subroutine

  subroutine require_room(routine, name, extents, needed, err)
    character(*), intent(in) :: routine, name
    integer(c_int64_t), intent(in) :: extents(:), needed(:)
    integer(c_int), intent(inout) :: err
    character(*), parameter :: tuple = '(*(i0, :, ", "))'
    character(48) :: has, wants
    if (err /= 0 .or. all(extents >= needed)) return
    write (has, tuple) extents
    write (wants, tuple) needed
    write (error_unit, '(*(a))') 'libaccel: ', routine, ': ', name, ' has shape (', trim(has), &
      '), expected at least (', trim(wants), ')'
    flush (error_unit)
    err = 1
  end subroutine

  !> The shape of a matrix that is `rows` x `cols` after `trans`.
  pure function stored_shape(trans, rows, cols)
    character, intent(in) :: trans
    integer(c_int64_t), intent(in) :: rows, cols
    integer(c_int64_t) :: stored_shape(2)
    stored_shape = merge([cols, rows], [rows, cols], scan(trans, 'TtCc') > 0)
  end function

end module
