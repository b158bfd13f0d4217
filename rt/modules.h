/* Says which executable or library an address lies in, in a form that outlives the process.
 *
 * Addresses are kept as text, a line for each run of them in one module:
 *
 *   IDENTITY OFFSET,OFFSET,... PATH
 *
 * IDENTITY is the build id in hexadecimal; without one it is "SIZE-SECONDS-NANOSECONDS", from the
 * file's size and time of change. Offsets are the file's own addresses, in decimal. Live files hold
 * such texts, so the form must stay readable. */
#ifndef PP_MODULES_H
#define PP_MODULES_H

#include "rt/thread.h"

struct pp_module {
  uintptr_t start, end, bias;
  const char *path;            /* as the loader has it; "" for the executable */
  const uint8_t *unwind_index; /* .eh_frame_hdr, or null */
  const uint8_t *build_id;
  size_t build_id_size;
  uint64_t key; /* differs for another library that is later loaded at the same address */
};

/* Takes no lock, so it is safe in a signal handler and under any lock of the program's. Returns
 * false for the heap, stacks and generated code, and always before glibc 2.35. */
bool pp_find_module(uintptr_t address, struct pp_module *module) PP_SHARED(pp_find_module);

/* The id of the text for these addresses, up to the first that lies in no module; 0 for none. */
uint32_t pp_intern_addresses(const uintptr_t *addresses, size_t count)
    PP_SHARED(pp_intern_addresses);

/* For an object in static storage, the id of a text that is the same in every process. A report
 * finds the object's name under that text in the table `symbols`. Returns 0, quickly, for any other
 * object; otherwise it makes system calls, so keep the result. The thread must be claimed. */
uint32_t pp_name_static(struct pp_thread *thread, const void *object) PP_SHARED(pp_name_static);

#endif
