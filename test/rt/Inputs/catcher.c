/* Jumps that the plugin does not see, when this is compiled without it. */
#include <setjmp.h>

static sigjmp_buf target;

void jump(void) {
  siglongjmp(target, 1);
}

void protect(void (*function)(void)) {
  if (!sigsetjmp(target, 0))
    function();
}
