/* A clock that only slow_call moves, so that every time is exact. */
#include <profpass.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
extern uint64_t now_ns;
uint64_t read_clock(void);
void slow_call(int ms);
#ifdef __cplusplus
}
#endif
