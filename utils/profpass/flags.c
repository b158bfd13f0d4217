/* profpass flags: prints the compiler flags for the installation that this command belongs to. */
#include "utils/profpass/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *rules_path;

static const struct pp_option options[] = {
    {"rules", 0, PP_OPTION_STRING, &rules_path, "FILE", "Also apply a rules file", 0, NULL}, {0}};

/* The real path of something beside the command's own folder, or null. */
static char *installed(const char *relative) {
  char *command = realpath("/proc/self/exe", NULL);
  if (!command)
    return NULL;
  *strrchr(command, '/') = '\0';
  char *joined = pp_join_path(command, relative);
  char *path = realpath(joined, NULL);
  free(joined);
  free(command);
  return path;
}

static void print_flag(const char *before, const char *path) {
  if (strpbrk(path, " \t\n*?["))
    pp_complain("the shell will split or expand '%s'; move it, or quote the flag by hand", path);
  printf("%s%s", before, path);
}

static int run(int count, char **operands) {
  (void)count;
  (void)operands;
  char *rules = rules_path ? realpath(rules_path, NULL) : NULL;
  if (rules_path && !rules)
    return pp_complain("%s: %s", rules_path, strerror(errno));
  char *plugin = installed("../lib/libprofpass.so");
  char *header = installed("../include/profpass.h");
  /* A build directory has no copy of the headers. */
  if (!header)
    header = realpath(PROFPASS_SOURCE_INCLUDE "/profpass.h", NULL);
  if (plugin) {
    print_flag("-fpass-plugin=", plugin);
    printf(" -fplugin=%s", plugin);
    if (header) {
      *strrchr(header, '/') = '\0';
      print_flag(" -I", header);
    }
    if (rules)
      print_flag(" -mllvm -profpass-rules=", rules);
    printf("\n");
  }
  int status =
      plugin ? PP_EXIT_OK : pp_complain("../lib/libprofpass.so is not beside this command");
  free(plugin);
  free(header);
  free(rules);
  return status;
}

const struct pp_command pp_flags_command = {
    "flags",
    "",
    "Print the compiler flags that turn profiling on",
    "Examples:\n"
    "  clang -O2 $(profpass flags) app.c -o app\n"
    "  ./configure CC=clang CFLAGS=\"-O2 $(profpass flags --rules app.rules)\"\n",
    options,
    run};
