; The console of a board with a 16550, whose registers are at `$data` and `$status`.

define $int @putchar($int %character) {
start:
  br label %wait
wait:
  %state = load volatile $port, ptr inttoptr ($size $status to ptr)
  %line = $narrow $port %state to i8
  %empty = and i8 %line, 32
  %is_busy = icmp eq i8 %empty, 0
  br i1 %is_busy, label %wait, label %send
send:
  %byte = trunc $int %character to i8
  %whole = $widen i8 %byte to $port
  store volatile $port %whole, ptr inttoptr ($size $data to ptr)
  %sent = zext i8 %byte to $int
  ret $int %sent
}

; A break on the line is the end of the input.
define $int @getchar() {
start:
  br label %wait
wait:
  %state = load volatile $port, ptr inttoptr ($size $status to ptr)
  %line = $narrow $port %state to i8
  %ready_or_break = and i8 %line, 17
  switch i8 %ready_or_break, label %ended [i8 0, label %wait i8 1, label %receive]
receive:
  %whole = load volatile $port, ptr inttoptr ($size $data to ptr)
  %byte = $narrow $port %whole to i8
  %character = zext i8 %byte to $int
  ret $int %character
ended:
  ret $int -1
}
