/* Gives a rank its number where MPI cannot be asked, and delivers a single rank's profile. */
#include "rt/ranks.h"

#include "rt/core.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static int64_t number_in(const char *variable) {
  const char *text = secure_getenv(variable);
  char *end = NULL;
  long number = text ? strtol(text, &end, 10) : -1;
  return text && end > text && !*end && number <= INT32_MAX ? number : -1;
}

static bool ask_launcher(int64_t *rank, int64_t *ranks) {
  static const char *const variables[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                             {"PMI_RANK", "PMI_SIZE"},
                                             {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  for (unsigned i = 0; i < sizeof variables / sizeof *variables; i++) {
    *rank = number_in(variables[i][0]);
    *ranks = number_in(variables[i][1]);
    if (*rank < 0 || *rank >= *ranks)
      continue;
    /* Whatever a rank runs inherits the variables. */
    if (dlsym(RTLD_DEFAULT, "MPI_Init"))
      return true;
    dlerror();
    break;
  }
  return false;
}

void pp_rank_from_launcher(void) {
  int64_t rank = 0;
  int64_t ranks = 0;
  if (pp_process->ranks <= 1 && !pp_process->is_child && ask_launcher(&rank, &ranks))
    pp_set_rank(rank, ranks);
}

bool pp_launched_as_rank(void) {
  int64_t rank = 0;
  int64_t ranks = 0;
  return ask_launcher(&rank, &ranks) && ranks > 1;
}

/* A rank needs the MPI family even if no site names it: a library may make every MPI call. */
static __attribute__((constructor)) void load_mpi_for_rank(void) {
  static struct profpass_link link;
  int saved = errno;
  if (pp_launched_as_rank())
    __profpass_register(&(struct profpass_module){
        .abi_version = PROFPASS_ABI_VERSION, .families = 1U << PROFPASS_FAMILY_MPI, .link = &link});
  errno = saved;
}

uint64_t pp_data_start(void) {
  return pp_process->header ? pp_process->header->reset : pp_process->started;
}

bool pp_deliver_alone(const struct pp_profile *profile, bool summary, const char *why) {
  bool written = pp_deliver(profile, summary);
  if (why && pp_settings.report && pp_process->ranks > 1)
    PP_WARN("rank ", PP_DECIMAL(pp_process->rank), " wrote a profile of its own: ", why,
            ". To merge the ranks, run 'profpass report' in ", pp_settings.directory,
            ", or give it their files.");
  return written;
}
