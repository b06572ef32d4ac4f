/* Keeps a helper thread off its caller's core.
 *
 * While no core is idle, Linux wakes a thread where its waker runs, and the two then take turns. That is the usual
 * state after a matrix product, whose BLAS threads spin for a tenth of a second though they would yield their cores.
 */
#ifndef NBFAST_PLACEMENT_H
#define NBFAST_PLACEMENT_H

#if defined(__linux__)
#include <sched.h> /* Python.h has defined _GNU_SOURCE */
#include <sys/prctl.h>

#define current_core sched_getcpu

/* Moves the calling thread if it is on that core and may run on another. Its affinity ends as it was. */
static inline void leave_core(int core) {
    cpu_set_t allowed, others;
    if (core < 0 || core != sched_getcpu()) return;
    if (prctl(PR_GET_SECCOMP) > 0) return; /* some filters kill a process that sets an affinity */
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
    others = allowed;
    CPU_CLR(core, &others);
    if (!sched_setaffinity(0, sizeof others, &others)) sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
#define current_core() (-1)
#define leave_core(core) ((void)(core))
#endif

#endif
