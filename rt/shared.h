/* Marks what the core exports to the families' libraries. */
#ifndef PP_SHARED_H
#define PP_SHARED_H

/* The core is loaded globally, so its names get a prefix that no program can clash with. */
#define PP_SHARED(name) __asm__("__profpass_" #name) __attribute__((visibility("default")))

#define PP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define PP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Orders stores for a signal handler on this thread, and for whoever reads after a kill. */
#define PP_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)
/* Links a finished object where other threads and processes can find it. */
#define PP_PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

#endif
