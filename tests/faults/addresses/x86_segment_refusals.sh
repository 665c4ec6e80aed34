# What cannot be done through a segment pointer is refused, and never done in ordinary memory.
refuses() {
    echo "define void @f(ptr addrspace(256) %p, ptr %q, i64 %n) { $1  ret void }" |
        fails $LLC -mtriple=x86_64-linux-gnu -o a.s
    grep -q 'address space' errors
}
refuses 'call void @llvm.memcpy.p256.p0.i64(ptr addrspace(256) %p, ptr %q, i64 %n, i1 false)'
refuses 'call void @llvm.memset.p256.i64(ptr addrspace(256) %p, i8 0, i64 100000, i1 false)'
refuses 'call void @llvm.masked.store.v2i64.p256(<2 x i64> zeroinitializer, ptr addrspace(256) %p, i32 8, <2 x i1> <i1 1, i1 0>)'
refuses 'call void asm sideeffect "incl $0", "=*m"(ptr addrspace(256) elementtype(i32) %p)'
refuses 'callbr void asm "incl $0", "=*m,!i"(ptr addrspace(256) elementtype(i32) %p) to label %a [label %a]  a:'
refuses 'call void %q(ptr addrspace(256) byval(i64) %p)'
refuses 'store atomic i128 0, ptr addrspace(256) %p seq_cst, align 16'
refuses 'atomicrmw add ptr addrspace(256) %p, i128 1 seq_cst, align 16'
refuses 'atomicrmw add ptr addrspace(256) %p, i64 1 seq_cst, align 2'
