! The routines of accel_lib in one precision.

  subroutine SYEVD(ctx, n, a, w, err)
    type(cuda_context), intent(in) :: ctx
    class(*), intent(in) :: n
    real(REAL_KIND), intent(inout), target :: a(:, :)
    real(REAL_KIND), intent(inout), contiguous :: w(:)
    integer(c_int), intent(out) :: err
    character(*), parameter :: routine = C_PREFIX // 'syevd'
    interface
      subroutine c_routine(ctx, n, a, lda, w, err) bind(C, name=C_PREFIX // 'syevd')
        import
        type(c_ptr), value :: ctx, a
        integer(c_int64_t), value :: n, lda
        real(REAL_KIND), intent(inout) :: w(*)
        integer(c_int), intent(out) :: err
      end subroutine
    end interface
    real(REAL_KIND), allocatable, target :: packed_a(:, :)
    type(columns) :: c_a
    integer(c_int64_t) :: order
    err = 0
    call read_size(routine, 'n', n, order, err)
    call require_room(routine, 'w', shape(w, c_int64_t), [order], err)
    call LOCATE(routine, 'a', a, [order, order], packed_a, c_a, err)
    if (err /= 0) return
    call c_routine(ctx%c_ctx, order, c_a%data, c_a%pitch, w, err)
    if (allocated(packed_a)) a(:order, :order) = packed_a
  end subroutine

  subroutine SYGVD(ctx, n, a, b, w, err)
    type(cuda_context), intent(in) :: ctx
    class(*), intent(in) :: n
    real(REAL_KIND), intent(inout), target :: a(:, :), b(:, :)
    real(REAL_KIND), intent(inout), contiguous :: w(:)
    integer(c_int), intent(out) :: err
    character(*), parameter :: routine = C_PREFIX // 'sygvd'
    interface
      subroutine c_routine(ctx, n, a, lda, b, ldb, w, err) bind(C, name=C_PREFIX // 'sygvd')
        import
        type(c_ptr), value :: ctx, a, b
        integer(c_int64_t), value :: n, lda, ldb
        real(REAL_KIND), intent(inout) :: w(*)
        integer(c_int), intent(out) :: err
      end subroutine
    end interface
    real(REAL_KIND), allocatable, target :: packed_a(:, :), packed_b(:, :)
    type(columns) :: c_a, c_b
    integer(c_int64_t) :: order
    err = 0
    call read_size(routine, 'n', n, order, err)
    call require_room(routine, 'w', shape(w, c_int64_t), [order], err)
    call LOCATE(routine, 'a', a, [order, order], packed_a, c_a, err)
    call LOCATE(routine, 'b', b, [order, order], packed_b, c_b, err)
    if (err /= 0) return
    call c_routine(ctx%c_ctx, order, c_a%data, c_a%pitch, c_b%data, c_b%pitch, w, err)
    if (allocated(packed_a)) a(:order, :order) = packed_a
    if (allocated(packed_b)) b(:order, :order) = packed_b
  end subroutine

  subroutine GEMM(ctx, trans_a, trans_b, m, n, k, alpha, a, b, beta, c, err)
    type(cuda_context), intent(in) :: ctx
    character, intent(in) :: trans_a, trans_b
    class(*), intent(in) :: m, n, k
    real(REAL_KIND), intent(in) :: alpha, beta
    real(REAL_KIND), intent(in), target :: a(:, :), b(:, :)
    real(REAL_KIND), intent(inout), target :: c(:, :)
    integer(c_int), intent(out) :: err
    character(*), parameter :: routine = C_PREFIX // 'gemm'
    interface
      subroutine c_routine(ctx, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, err) &
        bind(C, name=C_PREFIX // 'gemm')
        import
        type(c_ptr), value :: ctx, a, b, c
        ! These are chars. gfortran 12 passes a character dummy wrongly by value.
        integer(c_signed_char), value :: trans_a, trans_b
        integer(c_int64_t), value :: m, n, k, lda, ldb, ldc
        real(REAL_KIND), value :: alpha, beta
        integer(c_int), intent(out) :: err
      end subroutine
    end interface
    real(REAL_KIND), allocatable, target :: packed_a(:, :), packed_b(:, :), packed_c(:, :)
    type(columns) :: c_a, c_b, c_c
    integer(c_int64_t) :: rows, cols, inner
    err = 0
    call read_size(routine, 'm', m, rows, err)
    call read_size(routine, 'n', n, cols, err)
    call read_size(routine, 'k', k, inner, err)
    call LOCATE(routine, 'a', a, stored_shape(trans_a, rows, inner), packed_a, c_a, err)
    call LOCATE(routine, 'b', b, stored_shape(trans_b, inner, cols), packed_b, c_b, err)
    call LOCATE(routine, 'c', c, [rows, cols], packed_c, c_c, err)
    if (err /= 0) return
    call c_routine(ctx%c_ctx, ichar(trans_a, c_signed_char), ichar(trans_b, c_signed_char), rows, cols, inner, alpha, &
                   c_a%data, c_a%pitch, c_b%data, c_b%pitch, beta, c_c%data, c_c%pitch, err)
    if (allocated(packed_c)) c(:rows, :cols) = packed_c
  end subroutine

  !> Finds the leading `used` rows and columns of `a` where they lie, or else copies them into `packed`.
  subroutine LOCATE(routine, name, a, used, packed, found, err)
    character(*), intent(in) :: routine, name
    real(REAL_KIND), target :: a(:, :)
    integer(c_int64_t), intent(in) :: used(2)
    real(REAL_KIND), allocatable, target, intent(out) :: packed(:, :)
    type(columns), intent(out) :: found
    integer(c_int), intent(inout) :: err
    integer(c_intptr_t) :: first, down, across, bytes
    call require_room(routine, name, shape(a, c_int64_t), used, err)
    found%pitch = used(1)
    if (err /= 0 .or. any(used <= 0)) return
    found%data = c_loc(a(1, 1))
    first = transfer(found%data, first)
    bytes = c_sizeof(a(1, 1))
    down = bytes
    across = bytes * used(1)
    if (used(1) > 1) down = transfer(c_loc(a(2, 1)), first) - first
    if (used(2) > 1) across = transfer(c_loc(a(1, 2)), first) - first
    if (down == bytes .and. across >= bytes * used(1) .and. mod(across, bytes) == 0) then
      found%pitch = across / bytes
    else
      packed = a(:used(1), :used(2))
      found%data = c_loc(packed)
    end if
  end subroutine

#undef REAL_KIND
#undef C_PREFIX
#undef SYEVD
#undef SYGVD
#undef GEMM
#undef LOCATE
