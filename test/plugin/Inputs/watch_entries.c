// Calls run(), and prints how often functions' probes entered the runtime, and how many slots the
// sites that did so have.
#include <profpass/abi.h>
#include <stdio.h>

#define TEXT(word) #word
#define TEXT_OF(macro) TEXT(macro)

extern struct profpass_link link __asm__("__profpass_link_v" TEXT_OF(PROFPASS_ABI_VERSION));
void run(void);

static struct profpass_entry (*enter)(struct profpass_site *, void *);
static int function_entries;
static unsigned slots;

static struct profpass_entry watch(struct profpass_site *site, void *frame) {
  function_entries += site->kind == PROFPASS_KIND_FUNCTION;
  slots |= 1U << site->slot;
  return enter(site, frame);
}

int main(void) {
  enter = link.enter;
  link.enter = watch;
  run();
  printf("function_entries=%d slots=%d\n", function_entries, __builtin_popcount(slots));
  return 0;
}
