// The counted way through a tiny function makes no call, and counts with one instruction.
// REQUIRES: x86_64
// REPEAT: clang
// RUN: %clang -O2 %plugin -S %s -o tiny.s
// RUN: FileCheck %s < tiny.s
// RUN: test "$(sed -n '/^tiny:/,/retq/p' tiny.s | grep -c '^[[:space:]][a-z]')" -le 28
// CHECK-LABEL: tiny:
// CHECK-NOT: call
// CHECK: %fs:
// CHECK-NOT: call
// CHECK: {{incq|addq \$1,}} 8(%
// CHECK-NOT: call
// CHECK: retq
__attribute__((annotate("profile"))) long tiny(long value) {
  return value + 1;
}
