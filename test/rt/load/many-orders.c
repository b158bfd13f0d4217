// Functions in layers have no cycle, and still contexts without number. The tables stay small, and
// the counts exact.
// RUN: %clang -O2 %plugin %s -o app && ./app
// RUN: %expect . 'sites.sum("calls") == sum(4 ** layer for layer in range(1, 11))' \
// RUN:   'site("a0").calls == 4 ** 9' 'len(tree) < 30000' '"too many orders" in losses[0].what'
static volatile long sink;

#define FUNCTION(name, body)                                                                       \
  static __attribute__((annotate("profile"), noinline)) void name(void) {                          \
    body;                                                                                          \
  }
#define CALL(layer) (a##layer(), b##layer(), c##layer(), d##layer())
#define LAYER(layer, body)                                                                         \
  FUNCTION(a##layer, body)                                                                         \
  FUNCTION(b##layer, body) FUNCTION(c##layer, body) FUNCTION(d##layer, body)

LAYER(0, sink++)
LAYER(1, CALL(0))
LAYER(2, CALL(1))
LAYER(3, CALL(2))
LAYER(4, CALL(3))
LAYER(5, CALL(4))
LAYER(6, CALL(5))
LAYER(7, CALL(6))
LAYER(8, CALL(7))
LAYER(9, CALL(8))

int main(void) {
  CALL(9);
  return 0;
}
