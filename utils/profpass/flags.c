/* profpass flags: prints the compiler flags for the installation that this command belongs to. */
#include "utils/profpass/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *rules_path;
static bool fortran, static_link;

static const struct pp_option options[] = {
    {"rules", 0, PP_OPTION_STRING, &rules_path, "FILE", "Also apply a rules file", 0, NULL},
    {"fortran", 0, PP_OPTION_FLAG, &fortran, NULL, "Only the flags that flang takes", 0, NULL},
    {"static", 0, PP_OPTION_FLAG, &static_link, NULL, "Also link the runtime in, for -static", 0,
     NULL},
    {0}};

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

static void print_c_flags(const char *plugin) {
  /* Clang 14 and 19 know the plugin's options only if it is loaded this early. Asking for remarks,
   * even those of no pass, makes every Clang track lines without -g. */
  printf(" -fplugin=%s -Rpass=profpass-lines", plugin);
  char *header = installed("../include/profpass.h");
  /* A build directory has no copy of the headers. */
  if (!header)
    header = realpath(PROFPASS_SOURCE_INCLUDE "/profpass.h", NULL);
  if (header) {
    *strrchr(header, '/') = '\0';
    print_flag(" -I", header);
  }
  free(header);
}

static int run(int count, char **operands) {
  (void)count;
  (void)operands;
  char *plugin = installed("../lib/libprofpass.so");
  char *archive = static_link ? installed("../lib/libprofpass_rt.a") : NULL;
  char *rules = rules_path ? realpath(rules_path, NULL) : NULL;
  int status = PP_EXIT_OK;
  if (rules_path && !rules) {
    status = pp_complain("%s: %s", rules_path, strerror(errno));
  } else if (!plugin || (static_link && !archive)) {
    status = pp_complain("there is no ../lib/%s beside this command",
                         plugin ? "libprofpass_rt.a" : "libprofpass.so");
  } else {
    print_flag("-fpass-plugin=", plugin);
    if (!fortran)
      print_c_flags(plugin);
    /* Builds pass the same flags to compile and to link, where an unused one fails -Werror. */
    bool quiet = !fortran && (rules || archive);
    printf("%s", quiet ? " --start-no-unused-arguments" : "");
    if (rules)
      print_flag(" -mllvm -profpass-rules=", rules);
    if (archive)
      print_flag(" -Wl,-u,__profpass_register,", archive);
    printf("%s", quiet ? " --end-no-unused-arguments" : "");
    printf("\n");
  }
  free(plugin);
  free(archive);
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
