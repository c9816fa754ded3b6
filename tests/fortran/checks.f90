!> What the Fortran tests share.
module checks
  use, intrinsic :: iso_fortran_env, only: real32, real64
  implicit none
  private
  public :: expect, finish, on_cpu, skip_without_gpu, randomize

  integer :: failures = 0

  !> With parts between -1 and 1.
  interface randomize
    module procedure randomize_real32, randomize_real64, randomize_complex64, randomize_complex128
  end interface

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(2a)', 'expected: ', what
    failures = failures + 1
  end subroutine

  subroutine finish()
    if (failures > 0) error stop 1
  end subroutine

  logical function on_cpu()
    character(8) :: device
    call get_environment_variable('SHOAL_DEVICE', device)
    on_cpu = device == 'cpu'
  end function

  subroutine skip_without_gpu()
    integer :: unset
    call get_environment_variable('SHOAL_REQUIRE_GPU', status=unset)
    call expect(.not. on_cpu() .and. unset == 1, 'a context')
    call finish()
    print '(a)', 'skipped: there is no GPU'
    stop 77
  end subroutine

  real(real64) function next()
    integer, save :: state = 1
    state = mod(75 * state + 74, 65537)
    next = state / 32768.0_real64 - 1
  end function

  impure elemental subroutine randomize_real32(x)
    real(real32), intent(out) :: x
    x = real(next(), real32)
  end subroutine

  impure elemental subroutine randomize_real64(x)
    real(real64), intent(out) :: x
    x = next()
  end subroutine

  impure elemental subroutine randomize_complex64(x)
    complex(real32), intent(out) :: x
    x%re = real(next(), real32)
    x%im = real(next(), real32)
  end subroutine

  impure elemental subroutine randomize_complex128(x)
    complex(real64), intent(out) :: x
    x%re = next()
    x%im = next()
  end subroutine

end module
