// LTO drops the arguments and the parts of a result that no caller uses. A tiny function must still
// fit the timed copy that it jumps to.
// REQUIRES: lld
// REPEAT: clang
// RUN: for kind in full thin; do
// RUN:   %clang -O2 -flto=$kind -fuse-ld=lld %plugin %s -o app
// RUN:   PROFPASS_OUT=$kind.json ./app
// RUN:   %expect $kind.json 'len(sites) == 4' 'all(site.calls == 1 for site in sites)'
// RUN: done
#define PROFILED __attribute__((annotate("profile"), noinline))

struct pair {
  long a, b;
};

PROFILED struct pair half_used(long x) {
  return (struct pair){x, x + 1};
}

PROFILED long unused(long x) {
  return x + 1;
}

PROFILED long ignores(long x, long y) {
  return y;
}

PROFILED long constant(const long *x) {
  return 7;
}

int main(int argc, char **argv) {
  long x = unused(argc) * 0;
  return half_used(argc).b != 2 || ignores(5, argc) != 1 || constant(&x) != 7;
}
