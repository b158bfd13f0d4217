/* Preloaded, this makes a second pass at each look at time(), so that any merge is a long one. */
#include <time.h>

time_t time(time_t *result) {
  static time_t now = 1000;
  now++;
  if (result)
    *result = now;
  return now;
}
