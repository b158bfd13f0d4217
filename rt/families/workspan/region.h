/* What the threads of a parallel region share. */
#pragma once

#include "rt/families/workspan/openmp.h"

/* What a team did between two barriers. */
struct pp_phase {
  int64_t work;
  int64_t most_dealt; /* to any one thread, by static loops */
  uint32_t threads;   /* that told of it */
  bool has_tasks;
};

/* A thread may leave one barrier and reach the next while another has yet to leave the first, but
 * cannot get further, so two serve in turn. Each cache line that a thread needs of a region is a
 * wait for another core, so what is used together lies together. */
struct pp_region {
  uint64_t plain_in;
  uint32_t site, function, suspended, flags;
  struct pp_path start;
  struct pp_team_barrier {
    struct pp_phase phase; /* under the lock of `point` */
    struct pp_join_point point;
  } barriers[2];
  uint64_t began;
  uint32_t size;
  bool is_alone; /* nothing else runs beside it */
};

/* openmp_waits.c */
void pp_reach_barrier(struct pp_task *task);
void pp_close_phase(struct pp_worker *worker, const struct pp_region *region,
                    const struct pp_phase *phase);
