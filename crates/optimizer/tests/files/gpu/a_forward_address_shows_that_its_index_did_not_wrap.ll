; passes: addresses, dead-code
define void @f(ptr %p, i32 %i) {
  %up = add i32 %i, 7
  %wide = sext i32 %up to i64
  %forward = getelementptr inbounds nuw float, ptr %p, i64 %wide
  store float 1.0, ptr %forward
  %either_way = getelementptr inbounds i16, ptr %p, i64 %wide
  store i16 2, ptr %either_way
  %down = add i32 %i, -7
  %wide_down = sext i32 %down to i64
  %from_below = getelementptr inbounds nuw float, ptr %p, i64 %wide_down
  store float 3.0, ptr %from_below
  ret void
}
