/* Fuzzes the reader of rules files, in each of its formats, and matching with what it accepts. */
#include "rt/rules/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int fd = memfd_create("rules", 0);
  if (fd < 0 || write(fd, data, size) != (ssize_t)size)
    abort();
  char path[32];
  char error[256] = "";
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  struct pp_rules rules;
  if (pp_rules_read(&rules, path, error, sizeof error)) {
    pp_rules_match(&rules, "_ZN2ns4Pool5drainIiEEvv", "ns::Pool::drain<int>", "/src/lib/pool.cpp");
    pp_rules_match(&rules, "", "", "");
    pp_rules_free(&rules);
  } else if (!error[0]) {
    abort();
  }
  close(fd);
  return 0;
}
