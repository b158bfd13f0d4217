/* Merges a job of invented ranks up the runtime's own tree and wire format, and prints the cost.
 * Each rank has 20 sites and 10 peers. Usage: simulate_job RANKS PROFILE */
#include "rt/mpi/merging.h"
#include "rt/profile/render.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { SITES = 20, PEERS = 10 };

static int ranks;
static size_t most_leaf_bytes;

static void invent(struct pp_profile *profile, int64_t rank) {
  struct pp_run_row *run = PP_ROW(profile, run, 0);
  run->ranks = ranks;
  run->complete = run->processes = 1;
  PP_ROW(profile, processes, rank, 1000)->wall_ns = 1000000000;
  PP_ROW(profile, mpi_ranks, rank)->elapsed_ns = 1000000000;
  struct pp_mpi_rank_times_row *times = PP_ROW(profile, mpi_rank_times, rank, PP_MPI_WAIT_PEER);
  times->weight = times->total_ns = SITES;
  int64_t name = pp_profile_intern(profile, "MPI_Send");
  int64_t kind = pp_profile_intern(profile, "send");
  for (int64_t site = 0; site < SITES; site++) {
    struct pp_sites_row *row = PP_ROW(profile, sites, name, kind, PP_ABSENT, PP_ABSENT, site + 1);
    struct pp_site_threads_row *share = PP_ROW(profile, site_threads, site, rank, 1000, 0);
    row->calls = share->calls = 1;
    row->total_ns = share->total_ns = rank == ranks / 3 ? 2000000 : 1000000;
  }
  for (int64_t peer = 1; peer <= PEERS; peer++)
    PP_ROW(profile, mpi_pairs, rank, (rank + peer) % ranks)->bytes = peer;
}

static void merge_below(struct pp_profile *job, int rank) {
  invent(job, rank);
  pp_mpi_thin(job, ranks);
  for (int i = 0; i < PP_MPI_CHILDREN && pp_mpi_child(rank, i) < ranks; i++) {
    struct pp_profile child = {0};
    struct pp_vector bytes = {0};
    merge_below(&child, (int)pp_mpi_child(rank, i));
    bool packed = pp_wire_pack(&child, &bytes);
    if (PP_COUNT(&child, processes) == 1 && bytes.size > most_leaf_bytes)
      most_leaf_bytes = bytes.size;
    pp_profile_free(&child);
    if (!packed || pp_wire_merge(job, bytes.data, bytes.size - 1) ||
        !pp_wire_merge(job, bytes.data, bytes.size))
      abort();
    pp_vector_free(&bytes);
  }
}

int main(int argc, char **argv) {
  static struct pp_profile job;
  struct pp_vector text = {0};
  FILE *file = argc == 3 ? fopen(argv[2], "w") : NULL;
  if (!file)
    return 2;
  ranks = (int)strtol(argv[1], NULL, 10);
  merge_below(&job, 0);
  pp_profile_normalise(&job);
  if (!pp_render_json(&job, &text) || fwrite(text.data, 1, text.size, file) != text.size)
    return 1;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("cpu_us=%ld peak_kib=%ld leaf_bytes=%zu\n", (long)clock(), usage.ru_maxrss,
         most_leaf_bytes);
  return fclose(file);
}
