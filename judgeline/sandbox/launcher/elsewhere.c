#include "elsewhere.h"

#include "base.h"

static cpu_set_t allowed, latest, before_latest;

void elsewhere_start(void) {
    must(sched_getaffinity(0, sizeof allowed, &allowed), "list the cores");
}

void elsewhere_begin_run(pid_t container, const cpu_set_t *cores) {
    before_latest = latest;
    CPU_AND(&latest, cores, &allowed);
    sched_setaffinity(container, sizeof latest, CPU_COUNT(&latest) ? &latest : &allowed);
}

void elsewhere_send(pid_t process) {
    cpu_set_t busy, others;
    CPU_OR(&busy, &latest, &before_latest);
    CPU_XOR(&others, &allowed, &busy);
    if (CPU_COUNT(&busy) && CPU_COUNT(&others)) sched_setaffinity(process, sizeof others, &others);
}

void elsewhere_recall(pid_t process) {
    must(sched_setaffinity(process, sizeof allowed, &allowed), "use every core");
}
