// A generic lambda has a readable name, even where LLVM cannot demangle its parameters.
// REPEAT: clang
// RUN: %clangxx %plugin -Rpass=profpass -c %s 2>&1 | FileCheck %s
// CHECK: remark: instrumented 'main::$_0::operator()<int>' (function)
int main() {
  auto twice = [](auto value) __attribute__((annotate("profile"))) {
    return value + value;
  };
  return twice(0);
}
