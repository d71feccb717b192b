; Division of integers wider than 64 bits, and the operations on bits that PTX lacks.

; The quotient and the remainder, a bit at a time from the quotient's first.
define { $int, $int } @__ptxc_divide.$int($int %dividend, $int %divisor) {
entry:
  %either = or $int %dividend, %divisor
  %high = lshr $int %either, 64
  %is_short = icmp eq $int %high, 0
  br i1 %is_short, label %short, label %long

short:
  %low_dividend = trunc $int %dividend to i64
  %low_divisor = trunc $int %divisor to i64
  %low_quotient = udiv i64 %low_dividend, %low_divisor
  %product = mul i64 %low_quotient, %low_divisor
  %low_remainder = sub i64 %low_dividend, %product
  %short_quotient = zext i64 %low_quotient to $int
  %short_remainder = zext i64 %low_remainder to $int
  br label %done

long:
  %dividend_zeros = call $int @llvm.ctlz($int %dividend, i1 false)
  %divisor_zeros = call $int @llvm.ctlz($int %divisor, i1 false)
  %wide_gap = sub $int %divisor_zeros, %dividend_zeros
  %gap = trunc $int %wide_gap to i32
  %is_smaller = icmp slt i32 %gap, 0
  br i1 %is_smaller, label %done, label %align

align:
  %aligned = shl $int %divisor, %wide_gap
  br label %step

step:
  %left = phi i32 [ %gap, %align ], [ %next_left, %step ]
  %trial = phi $int [ %aligned, %align ], [ %next_trial, %step ]
  %rest = phi $int [ %dividend, %align ], [ %next_rest, %step ]
  %digits = phi $int [ 0, %align ], [ %next_digits, %step ]
  %fits = icmp uge $int %rest, %trial
  %reduced = sub $int %rest, %trial
  %next_rest = select i1 %fits, $int %reduced, $int %rest
  %digit = zext i1 %fits to $int
  %room = shl $int %digits, 1
  %next_digits = or $int %room, %digit
  %next_trial = lshr $int %trial, 1
  %next_left = sub i32 %left, 1
  %is_last = icmp eq i32 %left, 0
  br i1 %is_last, label %done, label %step

done:
  %quotient = phi $int [ %short_quotient, %short ], [ 0, %long ], [ %next_digits, %step ]
  %remainder = phi $int [ %short_remainder, %short ], [ %dividend, %long ], [ %next_rest, %step ]
  %first = insertvalue { $int, $int } poison, $int %quotient, 0
  %both = insertvalue { $int, $int } %first, $int %remainder, 1
  ret { $int, $int } %both
}

define $int @__ptxc_udiv.$int($int %dividend, $int %divisor) alwaysinline {
  %both = call { $int, $int } @__ptxc_divide.$int($int %dividend, $int %divisor)
  %quotient = extractvalue { $int, $int } %both, 0
  ret $int %quotient
}

define $int @__ptxc_urem.$int($int %dividend, $int %divisor) alwaysinline {
  %both = call { $int, $int } @__ptxc_divide.$int($int %dividend, $int %divisor)
  %remainder = extractvalue { $int, $int } %both, 1
  ret $int %remainder
}

define $int @__ptxc_sdiv.$int($int %dividend, $int %divisor) alwaysinline {
  %top = call $int @llvm.abs($int %dividend, i1 false)
  %bottom = call $int @llvm.abs($int %divisor, i1 false)
  %magnitude = call $int @__ptxc_udiv.$int($int %top, $int %bottom)
  %signs = xor $int %dividend, %divisor
  %negative = icmp slt $int %signs, 0
  %negated = sub $int 0, %magnitude
  %quotient = select i1 %negative, $int %negated, $int %magnitude
  ret $int %quotient
}

define $int @__ptxc_srem.$int($int %dividend, $int %divisor) alwaysinline {
  %top = call $int @llvm.abs($int %dividend, i1 false)
  %bottom = call $int @llvm.abs($int %divisor, i1 false)
  %magnitude = call $int @__ptxc_urem.$int($int %top, $int %bottom)
  %negative = icmp slt $int %dividend, 0
  %negated = sub $int 0, %magnitude
  %remainder = select i1 %negative, $int %negated, $int %magnitude
  ret $int %remainder
}

; Multiplication without carries: a shifted copy of one factor for each bit of the other.
define $int @__ptxc_clmul.$int($int %left, $int %right) {
entry:
  br label %test

test:
  %rest = phi $int [ %right, %entry ], [ %next_rest, %step ]
  %product = phi $int [ 0, %entry ], [ %next_product, %step ]
  %is_done = icmp eq $int %rest, 0
  br i1 %is_done, label %done, label %step

step:
  %position = call $int @llvm.cttz($int %rest, i1 true)
  %term = shl $int %left, %position
  %next_product = xor $int %product, %term
  %below = sub $int %rest, 1
  %next_rest = and $int %rest, %below
  br label %test

done:
  ret $int %product
}

; Moves bits between the low end of a number and the places that a mask has set.
define $int @__ptxc_move_bits.$int($int %number, $int %mask, i1 %deposits) {
entry:
  br label %test

test:
  %rest = phi $int [ %mask, %entry ], [ %next_rest, %step ]
  %packed = phi $int [ 1, %entry ], [ %next_packed, %step ]
  %result = phi $int [ 0, %entry ], [ %next_result, %step ]
  %is_done = icmp eq $int %rest, 0
  br i1 %is_done, label %done, label %step

step:
  %negated = sub $int 0, %rest
  %spread = and $int %rest, %negated
  %from = select i1 %deposits, $int %packed, $int %spread
  %to = select i1 %deposits, $int %spread, $int %packed
  %bit = and $int %number, %from
  %is_set = icmp ne $int %bit, 0
  %moved = select i1 %is_set, $int %to, $int 0
  %next_result = or $int %result, %moved
  %next_rest = xor $int %rest, %spread
  %next_packed = add $int %packed, %packed
  br label %test

done:
  ret $int %result
}

define $int @__ptxc_pdep.$int($int %number, $int %mask) alwaysinline {
  %result = call $int @__ptxc_move_bits.$int($int %number, $int %mask, i1 true)
  ret $int %result
}

define $int @__ptxc_pext.$int($int %number, $int %mask) alwaysinline {
  %result = call $int @__ptxc_move_bits.$int($int %number, $int %mask, i1 false)
  ret $int %result
}
