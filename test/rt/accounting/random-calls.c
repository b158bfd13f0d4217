// Seeded random call graphs, recursion included, against the program's own books.
// REPEAT: seed=1,2,3
// RUN: %clang %fake %s -o app
// RUN: PROFPASS_MODE=exact ./app %seed > books
// RUN: %expect . 'len(sites) == 5' \
// RUN:   'all(s[f] == printed("books")[s.name + "_" + f] for s in sites for f in ("calls", "total_ns", "self_ns", "max_ns"))'
// RUN: rm *.json && ./app %seed > books
// RUN: %expect . 'all(s.calls == printed("books")[s.name + "_calls"] for s in sites)' \
// RUN:   'all(near(s.total_ns, printed("books")[s.name + "_total_ns"], 0.05) for s in sites)'
// LINT-FLAGS: -DFAKE_CLOCK
#include "../Inputs/support.h"

enum { SITES = 5 };
static struct { uint64_t calls, total, self, max, open; } books[SITES];

static void call_one(int depth);

static void body(int site, int depth) {
  uint64_t start = read_fake_clock();
  int own = 1 + rand() % 200;
  books[site].calls++;
  books[site].open++;
  books[site].self += own;
  spend(own);
  for (int calls = depth ? rand() % 3 : 0; calls; calls--)
    call_one(depth - 1);
  uint64_t took = read_fake_clock() - start;
  books[site].total += --books[site].open ? 0 : took;
  books[site].max = took > books[site].max ? took : books[site].max;
}

#define SITE(n)                                                                                    \
  static PROFILED void f##n(int depth) {                                                           \
    body(n, depth);                                                                                \
  }
SITE(0)
SITE(1)
SITE(2)
SITE(3)
SITE(4)

static void call_one(int depth) {
  static void (*const sites[SITES])(int) = {f0, f1, f2, f3, f4};
  sites[rand() % SITES](depth);
}

int main(int argc, char **argv) {
  srand(argc > 1 ? (unsigned)atoi(argv[1]) : 0);
  for (int i = 0; i < 20000; i++)
    call_one(12);
  for (int i = 0; i < SITES; i++)
    printf("f%d_calls=%lu f%d_total_ns=%lu f%d_self_ns=%lu f%d_max_ns=%lu\n", i, books[i].calls, i,
           books[i].total, i, books[i].self, i, books[i].max);
  return 0;
}
