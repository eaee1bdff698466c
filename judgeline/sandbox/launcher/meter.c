/* A cgroup's peak is exact, but includes the host's files that the run was the first to read. We
 * take the largest cache seen away from it, and never report less than the samples showed.
 */
#include "meter.h"

#include <sys/resource.h>
#include <time.h>

#include "base.h"
#include "census.h"

static struct rusage finished_children(void) {
    struct rusage usage;
    must(getrusage(RUSAGE_CHILDREN, &usage), "read the resource usage");
    return usage;
}

static int64_t finished_cpu_us(void) {
    struct rusage usage = finished_children();
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * INT64_C(1000000) +
           usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

static int64_t process_cpu_us(pid_t process) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &used)) return 0;
    return used.tv_sec * INT64_C(1000000) + used.tv_nsec / 1000;
}

struct meter meter_start(const struct cgroup *group, const struct request *request, pid_t program) {
    int64_t before_us = group->version ? cgroup_cpu_us(group) : process_cpu_us(program);
    return (struct meter){.group = group, .request = request, .cpu_before_us = before_us};
}

static void record(struct meter *meter, int64_t cpu_us, int64_t memory_bytes) {
    meter->cpu_us = larger(meter->cpu_us, cpu_us - meter->cpu_before_us);
    meter->memory_bytes = larger(meter->memory_bytes, memory_bytes);
}

bool meter_sample(struct meter *meter) {
    if (meter->limited_from_outside) return true;
    if (meter->group->version) {
        struct memory_use use = cgroup_memory(meter->group);
        record(meter, cgroup_cpu_us(meter->group), use.own_bytes);
        meter->cache_bytes = larger(meter->cache_bytes, use.cache_bytes);
        return true;
    }
    struct census census = census_take();
    record(meter, finished_cpu_us() + census.cpu_us, census.memory_bytes);
    meter->out_of_memory = meter->memory_bytes > meter->request->memory_bytes;
    return !meter->out_of_memory && census.threads <= meter->request->processes;
}

/* The largest process's resident size includes mapped files, which are not held against it. */
static int64_t largest_process_bytes(const struct meter *meter) {
    return smaller(finished_children().ru_maxrss * INT64_C(1024), meter->request->memory_bytes);
}

void meter_finish(struct meter *meter) {
    if (!meter->group->version) {
        record(meter, finished_cpu_us(), largest_process_bytes(meter));
        return;
    }
    meter_sample(meter);
    int64_t limit_bytes = meter->request->memory_bytes;
    int64_t peak_bytes = cgroup_peak_bytes(meter->group);
    peak_bytes = peak_bytes < 0 ? largest_process_bytes(meter) : peak_bytes - meter->cache_bytes;
    meter->out_of_memory = cgroup_out_of_memory(meter->group, limit_bytes);
    /* The kernel lets a dying process go a little past the limit. */
    peak_bytes = smaller(larger(meter->memory_bytes, peak_bytes), limit_bytes);
    meter->memory_bytes = meter->out_of_memory ? limit_bytes : peak_bytes;
}
