// The host's clocks, as a program on real hardware would read them. They are the system's until the
// first HIP call. From then on they add the program's own time and its simulated waits.
//
// A thread's own time is its CPU time. Where it has slept or blocked, it is the time that passed
// while no thread was in a HIP call. The clock is that of the thread which has got furthest.
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>

#define SECOND 1000000000L
#define CALLS_BITS 12

// The C library's function of this name.
#define SYSTEM(name)                                   \
  ({                                                   \
    static __typeof__(name)* found;                    \
    found ? found : (found = dlsym(RTLD_NEXT, #name)); \
  })

typedef struct {
  int64_t clock, cpu, outside_calls, sleeps;
} Mark;

static const clockid_t wall_clocks[] = {CLOCK_MONOTONIC,       CLOCK_REALTIME,
                                        CLOCK_MONOTONIC_RAW,   CLOCK_MONOTONIC_COARSE,
                                        CLOCK_REALTIME_COARSE, CLOCK_BOOTTIME};
static int64_t origins[CLOCK_BOOTTIME + 1];  // zero for the clocks that are left alone
static _Atomic int64_t simulated;            // since the origins
// For the clocks of CPU time: the waits, in which HIP spins, less our own work.
static _Atomic int64_t cpu_correction;
static __thread int64_t thread_cpu_correction;
// The number of calls in progress, below the time spent in calls. While there are any, the time at
// which they began is taken off.
static _Atomic int64_t calls;
static __thread Mark mark;

static int64_t system_ns(clockid_t clock) {
  struct timespec time;
  SYSTEM(clock_gettime)(clock, &time);
  return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec as_timespec(int64_t ns) {
  return (struct timespec){ns / SECOND, ns % SECOND};
}

static int64_t real_ns(void) { return system_ns(CLOCK_MONOTONIC) - origins[CLOCK_MONOTONIC]; }

static int is_simulated(clockid_t clock) {
  return (unsigned)clock <= CLOCK_BOOTTIME && origins[clock];
}

static void start_clocks(void) {
  if (is_simulated(CLOCK_MONOTONIC)) return;
  for (unsigned n = 0; n < sizeof wall_clocks / sizeof *wall_clocks; ++n)
    origins[wall_clocks[n]] = system_ns(wall_clocks[n]);
}

static void count_call(int change) {
  int64_t seen = calls, next;
  do {
    const int64_t count = seen & ((1 << CALLS_BITS) - 1);
    const int64_t edge = count == 0 || count + change == 0 ? real_ns() : 0;
    next = seen + change - change * (edge << CALLS_BITS);
  } while (!atomic_compare_exchange_weak(&calls, &seen, next));
}

static int64_t advance_to(int64_t ns) {
  int64_t seen = simulated;
  while (seen < ns && !atomic_compare_exchange_weak(&simulated, &seen, ns)) continue;
  return seen < ns ? ns : seen;
}

static void set_mark(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  const int64_t state = calls, in_calls = state >> CALLS_BITS;
  mark.outside_calls = state & ((1 << CALLS_BITS) - 1) ? -in_calls : real_ns() - in_calls;
  mark.sleeps = usage.ru_nvcsw;
  mark.clock = simulated;
  mark.cpu = system_ns(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t simulated_ns(void) {
  const Mark last = mark;
  const int64_t cpu = system_ns(CLOCK_THREAD_CPUTIME_ID) - last.cpu;
  set_mark();
  if (!last.cpu) return mark.clock;
  const int64_t passed = mark.sleeps == last.sleeps ? 0 : mark.outside_calls - last.outside_calls;
  return mark.clock = advance_to(last.clock + (passed > cpu ? passed : cpu));
}

static int64_t enter_call(void) {
  const int64_t now = simulated_ns();
  count_call(1);
  return now;
}

static void leave_call(int64_t now) {
  const Mark entry = mark;
  advance_to(now);
  count_call(-1);
  set_mark();
  const int64_t correction = (now > entry.clock ? now - entry.clock : 0) - (mark.cpu - entry.cpu);
  cpu_correction += correction, thread_cpu_correction += correction;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (is_simulated(clock))
    *time = as_timespec(origins[clock] + simulated_ns());
  else if (clock == CLOCK_PROCESS_CPUTIME_ID)
    *time = as_timespec(system_ns(clock) + cpu_correction);
  else if (clock == CLOCK_THREAD_CPUTIME_ID)
    *time = as_timespec(system_ns(clock) + thread_cpu_correction);
  else
    return SYSTEM(clock_gettime)(clock, time);
  return 0;
}

int gettimeofday(struct timeval* time, void* zone) {
  const int status = SYSTEM(gettimeofday)(time, zone);
  if (time && is_simulated(CLOCK_REALTIME)) {
    const int64_t ns = origins[CLOCK_REALTIME] + simulated_ns();
    *time = (struct timeval){ns / SECOND, ns % SECOND / 1000};
  }
  return status;
}

int timespec_get(struct timespec* time, int base) {
  if (base != TIME_UTC) return SYSTEM(timespec_get)(time, base);
  return clock_gettime(CLOCK_REALTIME, time) ? 0 : base;
}

time_t time(time_t* seconds) {
  if (!is_simulated(CLOCK_REALTIME)) return SYSTEM(time)(seconds);
  const time_t now = (origins[CLOCK_REALTIME] + simulated_ns()) / SECOND;
  return seconds ? *seconds = now : now;
}

clock_t clock(void) { return SYSTEM(clock)() + cpu_correction / (SECOND / CLOCKS_PER_SEC); }

// Deadlines go to the system, and so must be told on its clock.
static const struct timespec* real_deadline(const struct timespec* deadline,
                                            struct timespec* room) {
  if (!is_simulated(CLOCK_MONOTONIC) || deadline->tv_sec >= INT64_MAX / SECOND / 2) return deadline;
  *room = as_timespec(deadline->tv_sec * SECOND + deadline->tv_nsec + real_ns() - simulated_ns());
  return room;
}
#define REAL(deadline) real_deadline(deadline, &(struct timespec){0})

int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time,
                    struct timespec* left) {
  return SYSTEM(clock_nanosleep)(clock, flags, flags & TIMER_ABSTIME ? REAL(time) : time, left);
}
int pthread_cond_timedwait(pthread_cond_t* cond, pthread_mutex_t* mutex,
                           const struct timespec* end) {
  // On x86, glibc also has an obsolete one, which dlsym may find.
  static __typeof__(pthread_cond_timedwait)* current;
  if (!current) current = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
  if (!current) current = SYSTEM(pthread_cond_timedwait);
  return current(cond, mutex, REAL(end));
}
int pthread_cond_clockwait(pthread_cond_t* cond, pthread_mutex_t* mutex, clockid_t clock,
                           const struct timespec* end) {
  return SYSTEM(pthread_cond_clockwait)(cond, mutex, clock, REAL(end));
}
int pthread_mutex_timedlock(pthread_mutex_t* mutex, const struct timespec* end) {
  return SYSTEM(pthread_mutex_timedlock)(mutex, REAL(end));
}
int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const struct timespec* end) {
  return SYSTEM(pthread_mutex_clocklock)(mutex, clock, REAL(end));
}
int sem_timedwait(sem_t* semaphore, const struct timespec* end) {
  return SYSTEM(sem_timedwait)(semaphore, REAL(end));
}
int sem_clockwait(sem_t* semaphore, clockid_t clock, const struct timespec* end) {
  return SYSTEM(sem_clockwait)(semaphore, clock, REAL(end));
}
