!> From the Hamiltonian H and the overlap S of a ring of atoms to its density matrix P, as a tight-binding code goes:
!> solve H C = S C e, fill the lowest orbitals with two electrons each, and form P = 2 C C^T from those.
program density_matrix
  use, intrinsic :: iso_fortran_env, only: real64
  use shoal
  implicit none

  integer, parameter :: atoms = 400, electrons = atoms, filled = electrons / 2
  real(real64), parameter :: pi = acos(-1.0_real64), tolerance = 1e-10_real64
  real(real64), allocatable, dimension(:, :) :: h, s, c, p, ps, psp
  real(real64) :: energies(atoms), trace, defect, energy
  type(shoal_context) :: context
  character(200) :: why
  integer :: i, stat

  call shoal_context_cuda_offload(context, stat=stat, errmsg=why)
  if (stat /= shoal_success) then
    print '(2a)', 'Computing on the CPU: ', trim(why)
    call shoal_context_cpu(context)
  end if

  allocate (h(atoms, atoms))
  allocate (s, c, p, ps, psp, mold=h)
  call build_ring()

  call shoal_eigh(context, h, energies, c, b=s)
  call shoal_matmul(context, c(:, :filled), c(:, :filled), p, trans_b='T', alpha=2)

  call shoal_matmul(context, p, s, ps)
  call shoal_matmul(context, ps, p, psp)
  call shoal_context_destroy(context)
  trace = sum([(ps(i, i), i=1, atoms)])
  defect = maxval(abs(psp - 2 * p))
  energy = sum(p * h)
  deallocate (h, s, c, p, ps, psp)
  print '(a, f16.10)', 'Gap in eV         ', energies(filled + 1) - energies(filled)
  print '(a, f16.10)', 'trace(P H) in eV  ', energy
  print '(a, f16.10)', 'trace(P S)        ', trace
  print '(a, es16.1)', 'max |P S P - 2 P| ', defect

  if (.not. abs(trace - electrons) < tolerance) error stop 'P does not hold the electrons'
  if (.not. defect < tolerance) error stop 'P is not idempotent'
  if (.not. abs(energy / (2 * sum(energies(:filled))) - 1) < tolerance) error stop 'P has the wrong energy'

contains

  !> Two elements alternate, with a Gaussian orbital on each atom, in the extended Hueckel model.
  subroutine build_ring()
    real(real64), parameter :: on_site(0:1) = [-13.6_real64, -11.4_real64]
    real(real64) :: bonds_apart
    integer :: row, col
    do col = 1, atoms
      do row = 1, atoms
        bonds_apart = sin(pi * (row - col) / atoms) / sin(pi / atoms)
        s(row, col) = exp(-1.4_real64 * min(bonds_apart**2, 100.0_real64))
        h(row, col) = 1.75_real64 * s(row, col) * (on_site(mod(row, 2)) + on_site(mod(col, 2))) / 2
      end do
      h(col, col) = on_site(mod(col, 2))
    end do
  end subroutine

end program
