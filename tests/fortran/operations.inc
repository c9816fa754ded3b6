! Every operation on a batch and on one matrix, in the type SCALAR, against Fortran's own matmul.

  subroutine TEST_NAME(n)
    integer, intent(in) :: n
    integer, parameter :: batch = 3, k = 2
    SCALAR, dimension(n, n, batch) :: a, spd, v, l, f
    SCALAR :: b(n, 2, batch), x(n, 2, batch), identity(n, n), shifts(batch), d(batch), sign(batch)
    real(WP) :: w(n, batch), part(2), logarithm(batch), abscissa, tolerance
    complex(WP) :: z(n, batch), zv(n, n, batch), values(n)
    integer :: i, pivots(n, batch), status(batch)
    tolerance = 50 * real(n, WP) * epsilon(tolerance)
    identity = 0
    do i = 1, n
      identity(i, i) = 1
    end do
    call randomize(a)
    call randomize(b)
    call randomize(shifts)
    do i = 1, batch
      a(:, :, i) = a(:, :, i) / sqrt(real(4 * n, WP)) + cshift(identity, 1)
      spd(:, :, i) = matmul(a(:, :, i), ADJOINT(a(:, :, i)))
    end do

    status = -1
    call shoal_eigh(context, spd, w, v, status=status)
    call expect(all(status == shoal_ok), 'statuses')
    call near(matmul(spd(:, :, k), v(:, :, k)) - v(:, :, k) * spread(w(:, k), 1, n), 'eigh')
    call near(matmul(ADJOINT(v(:, :, k)), v(:, :, k)) - identity, 'orthonormal vectors')
    call shoal_eigvalsh(context, spd(:, :, k), part, first=2, last=3)
    call expect(all(abs(part - w(2:3, k)) < tolerance), 'a subset')
    call shoal_eigh(context, spd(:, :, 1), w(:, 1), v(:, :, 1), b=spd(:, :, k))
    call near(matmul(spd(:, :, 1), v(:, :, 1)) - matmul(spd(:, :, k), v(:, :, 1)) * spread(w(:, 1), 1, n), 'pencil')

    call shoal_cholesky(context, spd, l, uplo='U', zero_other_triangle=.true.)
    call near(matmul(ADJOINT(l(:, :, k)), l(:, :, k)) - spd(:, :, k), 'cholesky')
    call shoal_eigvalsh(context, spd(:, :, 1), part, b=l(:, :, k), uplo='u', factored=.true., last=2)
    call expect(all(abs(part - w(:2, 1)) < tolerance), 'a factored pencil')
    call shoal_cho_solve(context, l, b, x, uplo='U')
    call near(matmul(spd(:, :, k), x(:, :, k)) - b(:, :, k), 'cho_solve')
    call shoal_cho_inverse(context, l, f, uplo='U')
    call near(matmul(spd(:, :, k), f(:, :, k)) - identity, 'cho_inverse')
    call shoal_solve_triangular(context, 'U', l, b, x, trans='C')
    call near(matmul(ADJOINT(l(:, :, k)), x(:, :, k)) - b(:, :, k), 'solve_triangular')
    call shoal_solve_triangular(context, 'L', l, b, x, unit_diagonal=.true.)
    call near(x(:, :, k) - b(:, :, k), 'a unit diagonal')
    call shoal_solve_triangular(context, 'L', l, b, x, diagonal=a(:, 1, :) + 3)
    call near(x(:, :, k) * spread(a(:, 1, k) + 3, 2, 2) - b(:, :, k), 'a separate diagonal')
    f = l
    call shoal_lauum(context, f, uplo='U')
    v(:, :, k) = matmul(l(:, :, k), ADJOINT(l(:, :, k)))
    call near(f(:2, 2:, k) - v(:2, 2:, k), 'lauum in place')
    call shoal_lauum(context, l, f, uplo='U', write_opposite=.true., copy_other_triangle=.true.)
    call near(f(2:, :2, k) - v(2:, :2, k), 'lauum into the opposite triangle')
    call near(f(:1, 2:, k) - l(:1, 2:, k), 'the factor beside its product')

    call shoal_eig(context, a, z, zv)
    call expect(all(abs(matmul(a(:, :, k), zv(:, :, k)) - zv(:, :, k) * spread(z(:, k), 1, n)) < tolerance), 'eig')
    call shoal_eigvals(context, a(:, :, k), values, balance=.false.)
    call expect(abs(sum(values) - sum(identity * a(:, :, k))) < tolerance, 'eigvals')
    call shoal_spectral_abscissa(context, a(:, :, k), abscissa)
    call expect(abs(abscissa - maxval(real(z(:, k)))) < tolerance, 'spectral_abscissa')

    call shoal_solve(context, a, b(:, 1, :), x(:, 2, :), scale=8, shift=shifts)
    call near(matmul(8 * a(:, :, k) + shifts(k) * identity, x(:, 2:, k)) - b(:, :1, k), 'a shifted solve of vectors')
    x = b
    call shoal_solve(context, a(:, :, k), x(:, :, k))
    call near(matmul(a(:, :, k), x(:, :, k)) - b(:, :, k), 'solve in place')
    call shoal_lu_factor(context, a, pivots, f)
    call expect(pivots(1, k) == maxloc(abs(a(:, 1, k)), 1), 'pivots that count from 1')
    call shoal_lu_solve(context, f, pivots, b, x)
    call near(matmul(a(:, :, 1), x(:, :, 1)) - b(:, :, 1), 'lu_solve')
    f = a
    call shoal_inv(context, f)
    call near(matmul(a(:, :, k), f(:, :, k)) - identity, 'inv in place')
    call shoal_det(context, a, d)
    call shoal_slogdet(context, a, sign, logarithm)
    call expect(abs(d(k) / product(z(:, k)) - 1) < tolerance, 'det')
    call expect(all(abs(sign * exp(logarithm) / d - 1) < tolerance), 'slogdet')

    x = b
    call shoal_matmul(context, a, b, x, trans_a='C', alpha=shifts(1), beta=-0.5)
    call near(shifts(1) * matmul(ADJOINT(a(:, :, k)), b(:, :, k)) - b(:, :, k) / 2 - x(:, :, k), 'matmul')

  contains

    subroutine near(residual, what)
      SCALAR, intent(in) :: residual(:, :)
      character(*), intent(in) :: what
      call expect(all(abs(residual) < tolerance), what)
    end subroutine

  end subroutine

#undef TEST_NAME
#undef WP
