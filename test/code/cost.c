// A place tells how much of its time the marks may take: some in a short function, and none
// around a loop that may be long.
// REQUIRES: x86_64
// RUN: %clang -O2 -g %plugin -c %s -o cost.o
// RUN: PYTHONPATH=%S/Inputs %python -B -c 'from places import places; \
// RUN:   cost = {place.function: place.cost for place in places("cost.o").values()}; \
// RUN:   assert 5 < cost["brief"] < 30 and cost["nest"] == 0, cost'
double brief(const double *x) {
  return x[0] / x[1] + x[2] / x[3] + x[4] / x[5] + x[6] / x[7];
}

double nest(const double *x, long size) {
  double sum = 0;
  for (long i = 0; i < size; i++)
    for (long j = 0; j < size; j++)
      sum += x[i] / x[j];
  return sum;
}
