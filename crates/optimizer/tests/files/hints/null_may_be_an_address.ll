; passes: simplify, dead-code
define i1 @ordinary(ptr dereferenceable(4) %p) {
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}
define i1 @valid(ptr dereferenceable(4) %p) null_pointer_is_valid {
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}
