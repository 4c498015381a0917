# What stands for each llvm.amdgcn intrinsic on the CPU. A kernel that uses any other is not run.
#
# A key is a regular expression for the name. A value is the body of a function with the same type:
# $T is what it returns, %a0 and so on are its arguments, $A0 is the type of the first, and $1 is
# what the expression's first group has matched. A body that gives %r need not return it.
# Approximate instructions become exact ones.
workitem\.id\.x: "%r = call i32 @rocsmith_id(i32 0)"
workitem\.id\.y: "%r = call i32 @rocsmith_id(i32 1)"
workitem\.id\.z: "%r = call i32 @rocsmith_id(i32 2)"
workgroup\.id\.x: "%r = call i32 @rocsmith_id(i32 3)"
workgroup\.id\.y: "%r = call i32 @rocsmith_id(i32 4)"
workgroup\.id\.z: "%r = call i32 @rocsmith_id(i32 5)"
dispatch\.ptr: "%r = call ptr @rocsmith_dispatch()"
implicitarg\.ptr: "%r = call ptr @rocsmith_hidden()"

s\.barrier(?:\.wait)?: call void @rocsmith_barrier()
# These only order or delay instructions.
s\.barrier\.signal|s\.wait[\w.]*|s\.setprio|s\.sleep|s\.nop|wave\.barrier|sched\.[\w.]+|iglp\.opt: ""
# Compilers use it to say that a value is the same in all lanes.
readfirstlane(?:\.\w+)?: ret $T %a0

ds\.bpermute: |
  %lane = lshr i32 %a0, 2
  %r = call i32 @rocsmith_exchange(i32 %lane, i32 %a1)
# These count the bits of one half of a mask that stand for lower lanes.
mbcnt\.lo: |
  %lane = call i32 @rocsmith_id(i32 6)
  %wide = zext i32 %lane to i64
  %above = shl i64 -1, %wide
  %below = xor i64 %above, -1
  %half = trunc i64 %below to i32
  %bits = and i32 %half, %a0
  %count = call i32 @llvm.ctpop.i32(i32 %bits)
  %r = add i32 %count, %a1
mbcnt\.hi: |
  %lane = call i32 @rocsmith_id(i32 6)
  %within = call i32 @llvm.usub.sat.i32(i32 %lane, i32 32)
  %above = shl i32 -1, %within
  %half = xor i32 %above, -1
  %bits = and i32 %half, %a0
  %count = call i32 @llvm.ctpop.i32(i32 %bits)
  %r = add i32 %count, %a1

rcp\.\w+: "%r = fdiv $T 1.0, %a0"
rsq\.(\w+): |
  %root = call $T @llvm.sqrt.$1($T %a0)
  %r = fdiv $T 1.0, %root
(sqrt|exp2)\.(\w+): "%r = call $T @llvm.$1.$2($T %a0)"
log\.(\w+): "%r = call $T @llvm.log2.$1($T %a0)"
fract\.(\w+): |
  %whole = call $T @llvm.floor.$1($T %a0)
  %r = fsub $T %a0, %whole
fmed3\.(\w+): |
  %low = call $T @llvm.minnum.$1($T %a0, $T %a1)
  %high = call $T @llvm.maxnum.$1($T %a0, $T %a1)
  %capped = call $T @llvm.minnum.$1($T %high, $T %a2)
  %r = call $T @llvm.maxnum.$1($T %low, $T %capped)
fdot2: |
  %a = fpext <2 x half> %a0 to <2 x float>
  %b = fpext <2 x half> %a1 to <2 x float>
  %products = fmul <2 x float> %a, %b
  %r = call float @llvm.vector.reduce.fadd.v2f32(float %a2, <2 x float> %products)

# A buffer resource has a base and a length. Past that length, loads give zero and stores are lost.
raw\.buffer\.load\.\w+: |
  %at = call ptr @rocsmith_buffer(<4 x i32> %a0, i32 %a1, i32 %a2, i1 false)
  %r = load $T, ptr %at, align 1
raw\.buffer\.store\.\w+: |
  %at = call ptr @rocsmith_buffer(<4 x i32> %a1, i32 %a2, i32 %a3, i1 true)
  store $A0 %a0, ptr %at, align 1
