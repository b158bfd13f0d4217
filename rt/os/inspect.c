/* Reads /proc/self/task, and finds control blocks by the robust lists that glibc keeps in them. */
#include "rt/os/inspect.h"

#include "rt/base/buffer.h"
#include "rt/base/value.h"
#include "rt/os/files.h"
#include "rt/os/scheduler.h"

#include <linux/futex.h>
#include <linux/sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { MOST_KEPT_OPEN = 512, READING = 0, WRITING = 1 };

static uintptr_t list_offset;
static int tasks, channel[2];

static uintptr_t robust_list_of(int64_t tid) {
  uintptr_t head = 0;
  size_t size = 0;
  syscall(SYS_get_robust_list, tid, &head, &size);
  return head;
}

bool pp_inspect_prepare(void) {
  enum { LARGEST_BLOCK = 8192 };
  list_offset = robust_list_of(0) - (uintptr_t)__builtin_thread_pointer();
  return list_offset + LARGEST_BLOCK < 2 * LARGEST_BLOCK;
}

static int open_file(int64_t tid, const char *name) {
  char path[64];
  PP_APPEND(&PP_BUFFER(path), PP_DIGITS(tid), "/", name);
  return pp_sys_openat(tasks, path, O_RDONLY | O_CLOEXEC, 0);
}

/* A /proc of another pid namespace has other numbers. */
bool pp_inspect_open(void) {
  tasks = pp_sys_openat(AT_FDCWD, "/proc/self/task", O_DIRECTORY | O_CLOEXEC, 0);
  return pp_sys_faccessat(tasks, PP_DIGITS(pp_sys_gettid()), F_OK) == 0 &&
         syscall(SYS_pipe2, channel, O_NONBLOCK | O_CLOEXEC) == 0;
}

bool pp_copy_if_mapped(void *to, uintptr_t from, size_t size) {
  long written = syscall(SYS_write, channel[WRITING], from, size);
  return written > 0 && pp_sys_read(channel[READING], to, size) == (long)size;
}

uintptr_t pp_thread_pointer_of(int64_t tid) {
  uintptr_t head = robust_list_of(tid);
  return head ? head - list_offset : 0;
}

int64_t pp_count_threads(void) {
  struct stat status = {0};
  pp_sys_fstat(tasks, &status);
  return (int64_t)status.st_nlink - 2;
}

void pp_list_threads(void (*visit)(void *context, int64_t tid), void *context) {
  pp_sys_lseek(tasks, 0, SEEK_SET);
  pp_visit_threads_in(tasks, pp_sys_gettid(), visit, context);
}

static bool read_file(int64_t tid, const char *name, int *kept, char *text, size_t size) {
  int fd = kept && *kept ? *kept - 1 : open_file(tid, name);
  long length = syscall(SYS_pread64, fd, text, size - 1, 0L);
  text[length > 0 ? length : 0] = 0;
  if (kept && fd < MOST_KEPT_OPEN)
    *kept = fd + 1;
  else
    pp_close(fd);
  return length > 0;
}

/* The thread's name, in brackets, may hold anything. */
static const char *read_fields(int64_t tid, int *kept) {
  static char text[1024];
  const char *end = read_file(tid, "stat", kept, text, sizeof text) ? strrchr(text, ')') : NULL;
  return end && end[1] ? end + 2 : "X";
}

/* Field 0 is the state. */
static int64_t number_in(const char *fields, int field) {
  while (fields && field--)
    fields = strchr(fields, ' ') ? strchr(fields, ' ') + 1 : NULL;
  return fields ? pp_or_zero(pp_read_number(&fields)) : 0;
}

enum pp_thread_state pp_state_of(int64_t tid, int64_t cpu_ns, struct pp_thread_files *files) {
  enum { CPU_FIELD = 36 };
  if (pp_thread_cpu_ns(tid) > cpu_ns)
    return PP_THREAD_RUNNING;
  const char *fields = read_fields(tid, &files->state);
  if (*fields != 'R')
    return *fields == 'Z' || *fields == 'X' ? PP_THREAD_ENDED : PP_THREAD_BLOCKED;
  unsigned own = 0;
  syscall(SYS_getcpu, &own, NULL, NULL);
  return number_in(fields, CPU_FIELD) == own ? PP_THREAD_DISPLACED : PP_THREAD_QUEUED;
}

int64_t pp_queued_ns_of(int64_t tid, struct pp_thread_files *files) {
  char text[80];
  read_file(tid, "schedstat", &files->schedule, text, sizeof text);
  return pp_queued_ns_in(text);
}

/* By the link's text: to stat the file itself could hang on a dead server. */
static int awaited_input(int64_t tid, uint64_t descriptor) {
  char path[64];
  char target[16] = "";
  PP_APPEND(&PP_BUFFER(path), PP_DIGITS(tid), "/fd/", PP_DIGITS((int64_t)descriptor));
  syscall(SYS_readlinkat, tasks, path, target, sizeof target - 1);
  if (pp_starts_with(target, "pipe:"))
    return PP_ON_PIPE;
  return *target == '/' && !pp_starts_with(target, "/dev/") ? PP_ON_DISK : PP_ON_REQUEST;
}

static int awaited_in(int64_t tid, long call, const uint64_t *arguments) {
  enum { HAS_WAITERS = 2 };
  switch (call) {
  case SYS_futex:
    return (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && (uint32_t)arguments[2] == HAS_WAITERS
               ? PP_ON_LOCK
               : PP_ON_THREAD;
  case SYS_read:
  case SYS_readv:
    return awaited_input(tid, arguments[0]);
  case SYS_wait4:
  case SYS_waitid:
    return PP_ON_PIPE;
  case SYS_nanosleep:
  case SYS_clock_nanosleep:
    return PP_ON_CLOCK;
  case -1: /* a page fault */
  case SYS_pread64:
  case SYS_preadv:
  case SYS_preadv2:
  case SYS_write:
  case SYS_writev:
  case SYS_pwrite64:
  case SYS_pwritev:
  case SYS_pwritev2:
  case SYS_fsync:
  case SYS_fdatasync:
  case SYS_sync:
  case SYS_syncfs:
  case SYS_sync_file_range:
  case SYS_msync:
  case SYS_fallocate:
  case SYS_ftruncate:
  case SYS_copy_file_range:
  case SYS_io_getevents:
  case SYS_openat:
  case SYS_close:
  case SYS_newfstatat:
  case SYS_statx:
  case SYS_getdents64:
  case SYS_flock:
  case SYS_fcntl:
  case SYS_mmap:
  case SYS_munmap:
  case SYS_mprotect:
  case SYS_madvise:
  case SYS_brk:
    return PP_ON_DISK;
  default:
    return PP_ON_REQUEST;
  }
}

/* The file holds "running", or the call's number and then its arguments in hexadecimal. */
struct pp_blockage pp_blockage_of(int64_t tid, struct pp_thread_files *files) {
  char text[128];
  if (!read_file(tid, "syscall", &files->call, text, sizeof text))
    return (struct pp_blockage){PP_ON_UNKNOWN, 0};
  if (*text == 'r')
    return (struct pp_blockage){PP_ON_NOTHING, 0};
  char *rest = text;
  long call = strtol(rest, &rest, 10);
  uint64_t arguments[3];
  for (unsigned i = 0; i < sizeof arguments / sizeof *arguments; i++)
    arguments[i] = strtoul(rest, &rest, 16);
  return (struct pp_blockage){awaited_in(tid, call, arguments), arguments[0]};
}

void pp_close_thread_files(struct pp_thread_files *files) {
  pp_close(files->state - 1);
  pp_close(files->schedule - 1);
  pp_close(files->call - 1);
  *files = (struct pp_thread_files){0};
}

int pp_exit_code_of_first_thread(void) {
  enum { STATUS_FIELD = 49 };
  return (int)(number_in(read_fields(pp_sys_getpid(), NULL), STATUS_FIELD) >> 8);
}

static bool lines_agree(const char *first, const char *second, const char *label) {
  first = strstr(first, label);
  second = strstr(second, label);
  return !first || !second || strncmp(first, second, strcspn(first + 1, "\n") + 2) == 0;
}

static void take_ids(long call, const char *status, const char *label) {
  const char *at = strstr(status, label) + strlen(label);
  int64_t real = pp_read_number(&at);
  int64_t effective = pp_read_number(&at);
  syscall(call, real, effective, pp_read_number(&at));
}

/* A change of user clears the whole process's right to dump core, which it may have set again. */
bool pp_follow_rights_of(int64_t tid) {
  static char theirs[4096], own[4096];
  if (!read_file(tid, "status", NULL, theirs, sizeof theirs))
    return true;
  read_file(pp_sys_gettid(), "status", NULL, own, sizeof own);
  if (!lines_agree(theirs, own, "\nUid:") || !lines_agree(theirs, own, "\nGid:")) {
    long dumpable = syscall(SYS_prctl, PR_GET_DUMPABLE, 0, 0, 0, 0);
    syscall(SYS_setgroups, 0, NULL);
    take_ids(SYS_setresgid, theirs, "\nGid:\t");
    take_ids(SYS_setresuid, theirs, "\nUid:\t");
    syscall(SYS_prctl, PR_SET_DUMPABLE, dumpable, 0, 0, 0);
    read_file(pp_sys_gettid(), "status", NULL, own, sizeof own);
  }
  return lines_agree(theirs, own, "\nUid:") && lines_agree(theirs, own, "\nGid:") &&
         (lines_agree(theirs, own, "\nCapPrm:") || strstr(own, "CapPrm:\t0000000000000000")) &&
         lines_agree(theirs, own, "\nSeccomp_filters:");
}

/* A service manager's filter may kill for the calls that change how a thread is scheduled. */
static bool may_be_rescheduled(void) {
  return syscall(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0) == 0;
}

bool pp_move_to_next_cpu(unsigned *cpu) {
  cpu_set_t allowed = {0};
  cpu_set_t next = {0};
  pp_add_cores_of(0, &allowed);
  if (CPU_COUNT(&allowed) < 2 || !may_be_rescheduled())
    return false;
  do
    *cpu = (*cpu + 1) % CPU_SETSIZE;
  while (!CPU_ISSET(*cpu, &allowed));
  CPU_SET(*cpu, &next);
  return syscall(SYS_sched_setaffinity, 0, sizeof next, &next) == 0 &&
         syscall(SYS_sched_setaffinity, 0, sizeof allowed, &allowed) == 0;
}

void pp_ask_for_punctuality(void) {
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t slice_ns, deadline, period;
  } wish = {.size = sizeof wish,
            .policy = SCHED_NORMAL,
            .nice = 20 - (int)syscall(SYS_getpriority, PRIO_PROCESS, 0),
            .slice_ns = 100000};
  syscall(SYS_prctl, PR_SET_TIMERSLACK, 1, 0, 0, 0);
  if (may_be_rescheduled())
    syscall(SYS_sched_setattr, 0, &wish, 0);
}
