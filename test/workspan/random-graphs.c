// Seeded random task programs give the work, span and burdened span of a plain longest-path
// calculation on their graphs.
// REPEAT: clang
// RUN: %clang -O1 %omp %plugin -I%include %s -o app
// RUN: for n in 1 2 5; do PROFPASS_BURDEN_NS=7 PROFPASS_REPORT=0 OMP_WAIT_POLICY=passive \
// RUN:   OMP_NUM_THREADS=$n ./app | FileCheck %s; done
// CHECK: 150 graphs agree

#include "Inputs/clock.h"

enum { GRAPHS = 150, STEPS = 7, DEPTH = 4, VARIABLES = 3, BURDEN = 7, MOST = 1 << 16 };
enum kind { WORK, TASK, UNTIED, UNDEFERRED, READER, WRITER, COPIER, TASKWAIT, TASKGROUP, KINDS };

struct step {
  enum kind kind;
  int ns, read, written;
  struct step *body, *next;
};

static uint64_t seed;
static struct step steps[MOST];
static int step_count;

static int random_below(int limit) {
  seed = seed * 6364136223846793005U + 1442695040888963407U;
  return (int)((seed >> 33) % (unsigned)limit);
}

static struct step *generate(int depth) {
  struct step *first = NULL;
  for (int left = 1 + random_below(STEPS); left; left--) {
    struct step *step = &steps[step_count++];
    *step = (struct step){depth ? (enum kind)random_below(KINDS) : WORK,
                          1 + random_below(100),
                          random_below(VARIABLES),
                          random_below(VARIABLES),
                          NULL,
                          first};
    if (step->kind != WORK && step->kind != TASKWAIT)
      step->body = generate(depth - 1);
    first = step;
  }
  return first;
}

static char variables[VARIABLES];

static void run(const struct step *step) {
  for (; step; step = step->next) {
    work((uint64_t)step->ns);
    if (step->kind == TASK) {
#pragma omp task
      run(step->body);
    } else if (step->kind == UNTIED) {
#pragma omp task untied
      run(step->body);
    } else if (step->kind == UNDEFERRED) {
#pragma omp task if (0)
      run(step->body);
    } else if (step->kind == READER) {
#pragma omp task depend(in : variables[step->read])
      run(step->body);
    } else if (step->kind == WRITER) {
#pragma omp task depend(inout : variables[step->written])
      run(step->body);
    } else if (step->kind == COPIER) {
#pragma omp task depend(in : variables[step->read]) depend(out : variables[step->written])
      run(step->body);
    } else if (step->kind == TASKWAIT) {
#pragma omp taskwait
    } else if (step->kind == TASKGROUP) {
#pragma omp taskgroup
      run(step->body);
    }
  }
}

// The graph. Nodes are numbered in serial order, so every edge leads forwards.
static struct { int from, to, burden; } edges[16 * MOST];
static struct {
  const struct step *step;
  int parent, end;
} tasks[MOST];
static int weights[4 * MOST];
static int node_count, edge_count, task_count;

static void add_edge(int from, int to, int burden) {
  edges[edge_count].from = from;
  edges[edge_count].to = to;
  edges[edge_count++].burden = burden;
}

static int add_node(int after, int weight, int burden) {
  weights[node_count] = weight;
  add_edge(after, node_count, burden);
  return node_count++;
}

static int reads(const struct step *step) {
  return step->kind == READER || step->kind == COPIER ? 1 << step->read : 0;
}

static int writes(const struct step *step) {
  return step->kind == WRITER || step->kind == COPIER ? 1 << step->written : 0;
}

static int conflict(const struct step *a, const struct step *b) {
  return (writes(a) & (reads(b) | writes(b))) || (reads(a) & writes(b));
}

static int build(const struct step *step, int task, int at) {
  for (; step; step = step->next) {
    at = add_node(at, step->ns, 0);
    int first = task_count;
    if (step->kind == TASKWAIT || step->kind == TASKGROUP) {
      at = add_node(build(step->body, task, at), 0, 0);
      for (int i = 0; i < task_count; i++)
        if (step->kind == TASKGROUP ? i >= first : tasks[i].parent == task)
          add_edge(tasks[i].end, at, 0);
    } else if (step->kind != WORK) {
      int start = add_node(at, 0, 0);
      for (int i = 0; i < task_count; i++)
        if (tasks[i].parent == task && conflict(tasks[i].step, step))
          add_edge(tasks[i].end, start, 0);
      tasks[task_count].step = step;
      tasks[task_count++].parent = task;
      tasks[first].end = build(step->body, first, start);
      at = step->kind == UNDEFERRED ? tasks[first].end : add_node(at, 0, BURDEN);
    }
  }
  return at;
}

static int64_t longest_path(int burdened) {
  static int64_t lengths[4 * MOST];
  int64_t longest = 0;
  for (int node = 0; node < node_count; node++)
    lengths[node] = 0;
  for (int i = 0; i < edge_count; i++) {
    int64_t length = lengths[edges[i].from] + weights[edges[i].to] + burdened * edges[i].burden;
    lengths[edges[i].to] = length > lengths[edges[i].to] ? length : lengths[edges[i].to];
    longest = length > longest ? length : longest;
  }
  return longest;
}

int main(void) {
  use_test_clock();
  for (int graph = 0; graph < GRAPHS; graph++) {
    seed = (uint64_t)graph;
    step_count = edge_count = task_count = 0;
    node_count = 1;
    const struct step *program = generate(DEPTH);
    build(program, -1, 0);
    int64_t total = 0;
    for (int i = 0; i < step_count; i++)
      total += steps[i].ns;

    struct profpass_snapshot start;
    struct profpass_snapshot end;
    profpass_snapshot(&start);
#pragma omp parallel
#pragma omp single nowait
    run(program);
    profpass_snapshot(&end);
    // The region bears a burden too.
    int64_t found[] = {end.work_ns - start.work_ns, end.span_ns - start.span_ns,
                       end.burdened_span_ns - start.burdened_span_ns - BURDEN,
                       end.spawns - start.spawns};
    int64_t expected[] = {total, longest_path(0), longest_path(1), task_count};
    for (int i = 0; i < 4; i++)
      if (found[i] != expected[i])
        return printf("graph %d, figure %d: %ld, not %ld\n", graph, i, found[i], expected[i]), 1;
  }
  printf("%d graphs agree\n", GRAPHS);
  return 0;
}
