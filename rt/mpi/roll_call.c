/* Finds out, in bounded time and with no message, whether every rank is ready to merge.
 *
 * It is a two-phase commit over MPI_Publish_name and MPI_Lookup_name. Each name has one writer:
 *
 *   here.R   rank R has probes; published when it joins the job
 *   open     rank 0 is in MPI_Finalize, and will decide within the seconds that the value gives
 *   vote.R   whether R and all ranks below it in the tree are waiting; vote.0 is the verdict
 *
 * A rank votes yes only after `open`, so a verdict is sure to follow. Until it has voted yes it may
 * leave at any time, and the verdict can then only be no. */
#include "rt/mpi/merging.h"
#include "rt/profile/hash.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  /* A rank that found MPI running may have its turn before a library's own clean-up at Finalize,
   * which other ranks may already be waiting in. So it is less patient. */
  PATIENCE_SECONDS = 300,
  LATECOMER_PATIENCE_SECONDS = 30,
  GRACE_SECONDS = 5, /* from joining, for the others to have announced themselves */
  VERDICT_SLACK_SECONDS = 60,
  MOST_RANKS = 16384, /* past this, the names would be a burden to the launcher */
  LONGEST_PORT_NAME = 2048,
  PREDECESSORS = 16,
  NS_PER_SECOND = 1000000000
};

enum { MERGE_AUTO, MERGE_ALWAYS, MERGE_NEVER };

static const char unannounced[] = "some ranks have no probes, or have them switched off";
static const char not_all[] = "some ranks have no probes, or did not reach MPI_Finalize in time";
static const char too_late[] =
    "some ranks did not reach MPI_Finalize in time (see PROFPASS_MPI_WAIT)";

static int merge_setting;
static int64_t wait_setting;
static char job_name[160];
static const char *why_absent = "the launcher has no name service (see PROFPASS_MPI_MERGE)";
static bool launched, announced;
static uint64_t grace_ends_ns;

/* MPICH's launcher puts no name for the job in the environment. But its proxy, at the other end of
 * PMI_FD, is told where to find mpiexec, and that is the same on every node. */
static const char *hydra_address(void) {
  static const char option[] = "--control-port";
  static char command[1024];
  const char *descriptor = secure_getenv("PMI_FD");
  struct ucred proxy;
  socklen_t size = sizeof proxy;
  if (!descriptor ||
      getsockopt((int)strtol(descriptor, NULL, 10), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
    return "";
  char path[64];
  PP_APPEND(&PP_LINE(path), "/proc/", PP_DECIMAL(proxy.pid), "/cmdline");
  pp_read_text(path, command, sizeof command);
  const char *found = memmem(command, sizeof command - 1, option, sizeof option);
  return found ? found + sizeof option : "";
}

void pp_mpi_read_merge_settings(void) {
  static const char *const choices[] = {"auto", "always", "never", NULL};
  merge_setting = pp_setting_choice("PROFPASS_MPI_MERGE", choices, MERGE_AUTO);
  wait_setting = pp_setting_number("PROFPASS_MPI_WAIT", INT32_MAX, -1);
  /* Jobs may share a name server. Releases that cannot read each other do not meet either. */
  static const char *const variables[] = {"PMIX_NAMESPACE", "SLURM_JOB_ID", "PMI_JOBID"};
  uint64_t hash = pp_hash_string(pp_wire_version(), hydra_address());
  for (unsigned i = 0; i < sizeof variables / sizeof *variables; i++)
    hash = pp_hash_string(hash, secure_getenv(variables[i]) ? secure_getenv(variables[i]) : "");
  PP_APPEND(&PP_LINE(job_name), "profpass.", PP_DECIMAL((int64_t)(hash >> 24)));
  /* Open MPI prints a complaint if any launcher but its own is asked for names. */
  launched = secure_getenv("OMPI_COMM_WORLD_SIZE") != NULL;
}

/* A name that is not there is an error, and by default a fatal one. Which of the two communicators
 * is told depends on MPI's version. */
struct handlers {
  pp_handle world, self;
};

static struct handlers return_errors(void) {
  struct handlers saved = {0};
  pp_mpi.Comm_get_errhandler(pp_mpi.world, &saved.world);
  pp_mpi.Comm_get_errhandler(pp_mpi.self, &saved.self);
  pp_mpi.Comm_set_errhandler(pp_mpi.world, pp_mpi.errors_return);
  pp_mpi.Comm_set_errhandler(pp_mpi.self, pp_mpi.errors_return);
  return saved;
}

static void restore(struct handlers saved) {
  pp_mpi.Comm_set_errhandler(pp_mpi.world, saved.world);
  pp_mpi.Comm_set_errhandler(pp_mpi.self, saved.self);
  pp_mpi.Errhandler_free(&saved.world);
  pp_mpi.Errhandler_free(&saved.self);
}

struct name {
  char text[96];
};

static struct name name_of(const char *what, int64_t rank) {
  struct name name;
  PP_APPEND(&PP_LINE(name.text), job_name, ".", PP_DECIMAL(pp_mpi_job.size), ".", what, ".",
            PP_DECIMAL(rank));
  return name;
}

static bool publish(const char *what, int64_t value) {
  return pp_mpi.Publish_name(name_of(what, pp_mpi_job.rank).text, pp_mpi.info_null,
                             PP_DECIMAL(value)) == 0;
}

/* The value, or -1 if there is none yet. */
static int64_t look_up(const char *what, int64_t rank) {
  static char value[LONGEST_PORT_NAME];
  *value = 0;
  /* Behind a name server of its own, MPICH answers an unknown name with success and no value. */
  if (pp_mpi.Lookup_name(name_of(what, rank).text, pp_mpi.info_null, value) != 0 || *value < '0' ||
      *value > '9')
    return -1;
  return strtol(value, NULL, 10);
}

void pp_mpi_announce(void) {
  if (merge_setting != MERGE_AUTO || pp_mpi_job.size == 1)
    return;
  pp_handle parent = 0;
  pp_mpi.Comm_get_parent(&parent);
  if (pp_mpi_job.size > MOST_RANKS) {
    why_absent = "there are too many ranks for a roll call (see PROFPASS_MPI_MERGE)";
  } else if (parent != pp_mpi.comm_null) {
    why_absent = "these ranks were spawned";
  } else if (launched || pp_mpi.abi.flavour != PP_MPI_OPEN_MPI) {
    struct handlers saved = return_errors();
    announced = publish("here", 1);
    restore(saved);
  }
  grace_ends_ns = pp_monotonic_ns() + (uint64_t)GRACE_SECONDS * NS_PER_SECOND +
                  (uint64_t)pp_mpi_job.size * (NS_PER_SECOND / 100);
}

struct pp_mpi_patience pp_mpi_patience(int64_t seconds) {
  enum { FIRST_NAP_NS = 50000 };
  return (struct pp_mpi_patience){pp_monotonic_ns() + (uint64_t)seconds * NS_PER_SECOND,
                                  FIRST_NAP_NS};
}

/* Other ranks may still need this one, to take a buffered message or reach its window. A probe
 * drives the library and takes nothing. */
bool pp_mpi_nap(struct pp_mpi_patience *patience, uint64_t longest_ns) {
  enum { SLICE_NS = 1000000, UNLIKELY_TAG = 32767 };
  uint64_t now = pp_monotonic_ns();
  if (now >= patience->deadline_ns)
    return false;
  for (uint64_t end = now + patience->nap_ns; now < end; now = pp_monotonic_ns()) {
    int64_t status[PP_MPI_STATUS_WORDS];
    int found = 0;
    pp_mpi.Iprobe(pp_mpi_job.rank, UNLIKELY_TAG, pp_mpi.world, &found, status);
    struct timespec slice = {.tv_nsec = end - now < SLICE_NS ? (long)(end - now) : SLICE_NS};
    syscall(SYS_nanosleep, &slice, NULL);
  }
  patience->nap_ns += patience->nap_ns / 2;
  if (patience->nap_ns > longest_ns)
    patience->nap_ns = longest_ns;
  return true;
}

/* The launcher answers every rank, so a larger job asks less often. */
static bool nap(struct pp_mpi_patience *patience) {
  enum { LEAST_NS = 20000000, NS_PER_RANK = 500000 };
  return pp_mpi_nap(patience, LEAST_NS + (uint64_t)pp_mpi_job.size * NS_PER_RANK);
}

/* Waits for a name of another rank's. Returns why it gave up, or null with `*value` set. */
static const char *await(const char *what, int64_t rank, struct pp_mpi_patience *patience,
                         int64_t *value) {
  bool is_here = false;
  while ((*value = look_up(what, rank)) < 0) {
    bool overdue = pp_monotonic_ns() > grace_ends_ns;
    is_here = is_here || (overdue && look_up("here", rank) > 0);
    if (overdue && !is_here)
      return unannounced;
    if (pp_mpi_job.rank && rank && look_up("vote", 0) == 0)
      return not_all;
    if (!nap(patience))
      return too_late;
  }
  return *value || rank == 0 ? NULL : not_all;
}

static const char *vote(void) {
  int rank = pp_mpi_job.rank;
  int64_t seconds = wait_setting >= 0     ? wait_setting
                    : pp_mpi_job.saw_init ? PATIENCE_SECONDS
                                          : LATECOMER_PATIENCE_SECONDS;
  struct pp_mpi_patience patience = pp_mpi_patience(seconds);
  const char *why = rank                       ? await("open", 0, &patience, &seconds)
                    : publish("open", seconds) ? NULL
                                               : why_absent;
  int64_t verdict = 0;
  for (int i = 0; !why && i < PP_MPI_CHILDREN && pp_mpi_child(rank, i) < pp_mpi_job.size; i++)
    why = await("vote", pp_mpi_child(rank, i), &patience, &verdict);
  /* Rank 0 may have been stopped for so long that the others have left. */
  if (!why && !rank &&
      pp_monotonic_ns() > patience.deadline_ns + VERDICT_SLACK_SECONDS / 2ULL * NS_PER_SECOND)
    why = too_late;
  if (!publish("vote", !why))
    return why ? why : why_absent;
  if (why || !rank)
    return why;
  patience = pp_mpi_patience(seconds + VERDICT_SLACK_SECONDS);
  why = await("vote", 0, &patience, &verdict);
  return why || verdict ? why : not_all;
}

/* The lowest rank with probes speaks. A gap of many ranks may make a second one do so. */
static bool is_first_here(void) {
  int rank = pp_mpi_job.rank;
  if (rank && look_up("here", 0) > 0)
    return false;
  for (int other = rank - 1; other > 0 && other >= rank - PREDECESSORS; other--)
    if (look_up("here", other) > 0)
      return false;
  return true;
}

struct pp_mpi_verdict pp_mpi_call_roll(void) {
  if (merge_setting == MERGE_ALWAYS)
    return (struct pp_mpi_verdict){NULL, pp_mpi_job.rank == 0};
  if (!announced)
    return (struct pp_mpi_verdict){merge_setting == MERGE_NEVER ? "PROFPASS_MPI_MERGE is never"
                                                                : why_absent,
                                   pp_mpi_job.rank == 0};
  struct handlers saved = return_errors();
  struct pp_mpi_verdict verdict = {vote(), pp_mpi_job.rank == 0};
  if (verdict.why_apart)
    verdict.speaks = is_first_here();
  restore(saved);
  return verdict;
}
