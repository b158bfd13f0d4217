// Linked into a program, runs XRay's flight recorder from start to exit.
//
// XRay's basic mode needs no code, but in a virtual machine it is over ten times slower than this.

#include <cstdlib>
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

namespace {

struct Recorder {
  Recorder() {
    if (__xray_log_select_mode("xray-fdr") != XRAY_REGISTRATION_OK ||
        __xray_log_init_mode("xray-fdr", "") != XRAY_LOG_INITIALIZED || __xray_patch() != SUCCESS)
      std::abort();
  }
  ~Recorder() {
    __xray_log_finalize();
    __xray_log_flushLog();
  }
} recorder;

} // namespace
