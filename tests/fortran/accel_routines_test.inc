! The routines of accel_lib in the precision WP.

  subroutine TEST_NAME(n)
    integer, intent(in) :: n
    real(WP), parameter :: zero = 0, one = 1
    real(WP), dimension(n, n) :: h, s, c, l
    real(WP) :: wide(2 * n + 1, n + 2), before(2 * n + 1, n + 2), w(n), e(n), tolerance
    integer :: j
    tolerance = 20 * real(n, WP) * epsilon(tolerance)
    call randomize(h)
    h = (h + transpose(h)) / 2
    s = h / real(n, WP)
    do j = 1, n
      s(j, j) = 2
    end do

    c = h
    call SYEVD(context, n, c, w, err)
    call expect(err == 0 .and. all(abs(matmul(h, c) - c * spread(w, 1, n)) < tolerance), 'syevd')
    call expect(all(abs(norm2(c, 1) - 1) < tolerance) .and. all(w(2:) >= w(:n - 1)), 'unit vectors in ascending order')

    c = h
    l = s
    call SYGVD(context, int(n, int64), c, l, w, err)
    call expect(err == 0 .and. all(abs(matmul(h, c) - matmul(s, c) * spread(w, 1, n)) < tolerance), 'sygvd')
    call expect(all(abs(l(1, 2:) - s(1, 2:)) <= 0) .and. abs(sum(l(n, :)**2) - s(n, n)) < tolerance, 'the factor in b')

    call randomize(before)
    wide = before
    wide(1:2 * n:2, :n) = h
    wide(2:2 * n:2, :n) = s
    call SYGVD(context, int(n, int32), wide(1::2, :), wide(2::2, :), e, err)
    call expect(err == 0 .and. all(abs(e - w) < tolerance) .and. all(abs(wide(2 * n, :n) - l(n, :)) < tolerance), &
                'sygvd on strided rows')
    call expect(all(abs(wide(2 * n + 1, :) - before(2 * n + 1, :)) <= 0), 'nothing written beyond n')

    c = h
    l = s
    l(n, n) = -1
    call SYGVD(context, n, c, l, w, err)
    call expect(err /= 0 .and. all(abs(c - h) <= 0) .and. all(abs(l(:, 1) - s(:, 1)) <= 0), 'an indefinite b')

    wide = before
    call GEMM(context, 'T', 'N', 3, int(n, int64), 2_int32, 2 * one, h(:2, :3), s(2:, :), one, wide, err)
    before(:3, :n) = before(:3, :n) + 2 * matmul(transpose(h(:2, :3)), s(2:3, :))
    call expect(err == 0 .and. all(abs(wide - before) < tolerance), 'A^T B in the leading rows of c')
    call GEMM(context, 'n', 't', n, 2, 3, one, h(:, n:1:-1), s(:2, :3), zero, wide(2::2, 2:), err)
    before(2::2, 2:3) = matmul(h(:, n:n - 2:-1), transpose(s(:2, :3)))
    call expect(err == 0 .and. all(abs(wide - before) < tolerance), 'A B^T in sections')

    call SYEVD(context, n + 1, c, wide(:, 1), err)
    call expect(err /= 0, 'no n beyond a')
    call SYEVD(context, n, c, w(2:), err)
    call expect(err /= 0, 'no n beyond w')
    call GEMM(context, 'T', 'N', 3, 2, 2, one, h(:3, :2), s, zero, c, err)
    call expect(err /= 0, 'no transposed a of the wrong shape')
    call SYEVD(context, 2.0, c, w, err)
    call expect(err /= 0, 'no real size')
    call SYEVD(cuda_context(), n, c, w, err)
    call expect(err /= 0 .and. all(abs(c - h) <= 0), 'no null context, and nothing written')
  end subroutine

#undef TEST_NAME
#undef WP
#undef SYEVD
#undef SYGVD
#undef GEMM
