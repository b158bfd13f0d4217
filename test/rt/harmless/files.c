// The runtime writes only to files that are still its own, whatever the program closes, reopens or
// moves to; and a closed pipe raises no signal.
// RUN: %clang %flags %s -o app
// RUN: mkdir elsewhere
// RUN: PROFPASS_LIVE_DIR=live ./app reopen 2>&1 | count 0
// RUN: ls elsewhere | xargs | grep -x data && test ! -s elsewhere/data
// RUN: %expect profpass.*.json 'len(sites) == 2001' && ls live | count 0
// RUN: rm *.json && ./app closed-pipe 2> >(true) && %expect . complete
// RUN: rm *.json && ./app reopen 2>&- && %expect . complete && test ! -s elsewhere/data
//
// RUN: PROFPASS_LIVE_DIR=live ./app replace 2>&1 | grep 'has been replaced'
// RUN: cat live/* | xargs | grep -x mine
#include "../Inputs/support.h"
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

PROFILED int main(int argc, char **argv) {
  MUST(argc == 2);
  if (strcmp(argv[1], "reopen") == 0) {
    MUST(chdir("elsewhere") == 0);
    closefrom(0);
    for (int fd = 0; fd < 16; fd++)
      MUST(open("data", O_WRONLY | O_CREAT, 0600) == fd);
  }
  if (strcmp(argv[1], "closed-pipe") == 0)
    poll(&(struct pollfd){.fd = STDERR_FILENO}, 1, -1);
  if (strcmp(argv[1], "replace") == 0)
    MUST(system("echo mine > new && mv new live/*.live") == 0);
  for (int i = 0; i < 2000; i++) {
    char name[32];
    snprintf(name, sizeof name, "region %d", i);
    PROFPASS_SCOPE(name);
  }
  return 0;
}
