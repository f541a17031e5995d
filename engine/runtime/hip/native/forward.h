// The program's end of a HIP call: send the arguments to the simulator, and carry out its orders
// until one is to return. connection.py is the other end, and defines the orders.
#include <errno.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "clocks.h"
#include "hooks.h"

#define MOST_NESTED_LAUNCHES 16

typedef struct {
  uint64_t kind, a, b, c, d, e, f;
} Order;

typedef struct {
  char bytes[4096];
  size_t start, end;
} Inbox;

typedef struct {
  dim3 grid, block;
  size_t lds;
  hipStream_t stream;
} Configuration;

static pthread_mutex_t connecting = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t closer;
static int lifeline = -1, memory_file = -1;  // the simulator sees the program end by the first
static uint64_t process;                     // the simulator's number for it, or for its parent
static __thread int line = -1;
static __thread int64_t poll_ns;  // how long to await an answer before sleeping
static __thread hipError_t last_error;
static __thread Configuration configurations[MOST_NESTED_LAUNCHES];
static __thread unsigned configured;

static _Noreturn void give_up(const char* reason) {
  fflush(stdout);
  fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason);
  _exit(127);
}

static void transmit(int socket, const void* data, size_t size) {
  while (size) {
    const ssize_t sent = send(socket, data, size, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) give_up("the simulator has ended");
    if (sent > 0) data = (const char*)data + sent, size -= sent;
  }
}

static void receive(Inbox* inbox, void* data, size_t size) {
  while (size) {
    if (inbox->start == inbox->end) {
      const ssize_t got = read(line, inbox->bytes, sizeof inbox->bytes);
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) give_up("the simulator has ended");
      inbox->start = 0, inbox->end = got;
    }
    const size_t part = size < inbox->end - inbox->start ? size : inbox->end - inbox->start;
    memcpy(data, inbox->bytes + inbox->start, part);
    data = (char*)data + part, size -= part, inbox->start += part;
  }
}

static int open_line(uint64_t is_lifeline) {
  const char* name = getenv(SOCKET_VARIABLE);
  if (!name) give_up("run this program as: wavesweep exec -- PROGRAM [ARGUMENT ...]");
  struct sockaddr_un address = {AF_UNIX};
  strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
  const socklen_t length = offsetof(struct sockaddr_un, sun_path) + 1 + strnlen(name, 100);
  const int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(opened, (struct sockaddr*)&address, length)) give_up("cannot reach the simulator");
  transmit(opened, (uint64_t[]){is_lifeline, process}, 16);
  return opened;
}

static void close_line(void* unused) { close(line), line = -1; }

static void after_fork(void) {
  close(line), close(lifeline), close(memory_file);
  line = lifeline = memory_file = -1;
  connecting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  mark.cpu = cpu_correction = thread_cpu_correction = 0;
}

static void open_lifeline(void) {
  if (!process) pthread_key_create(&closer, close_line), pthread_atfork(0, 0, after_fork);
  lifeline = open_line(1);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
  struct msghdr welcome = {.msg_iov = &(struct iovec){&process, sizeof process}, .msg_iovlen = 1,
                           .msg_control = control, .msg_controllen = sizeof control};
  if (TEMP_FAILURE_RETRY(recvmsg(lifeline, &welcome, MSG_CMSG_CLOEXEC)) != sizeof process)
    give_up("the simulator could not start");
  memcpy(&memory_file, CMSG_DATA(CMSG_FIRSTHDR(&welcome)), sizeof memory_file);
}

static void connect_thread(void) {
  pthread_mutex_lock(&connecting);
  if (lifeline < 0) open_lifeline();
  pthread_mutex_unlock(&connecting);
  line = open_line(0);
  pthread_setspecific(closer, &line);
}

static void* run_callbacks(void* unused) {
  for (uint64_t call[4];;)
    if (__wavesweepNextCallback(call) == hipSuccess)
      ((void (*)(uint64_t, uint64_t, uint64_t))call[0])(call[1], call[2], call[3]);
}

static void map(void* address, size_t size, off_t offset) {
  if (mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, offset) != address)
    give_up("cannot map device memory: the addresses are in use, or `ulimit -v` is too low");
  madvise(address, size, MADV_DONTFORK);
}

static void gather(Inbox* inbox, void* const* pointers, size_t count, size_t size) {
  char values[size + 1];
  uint32_t places[count + 1][2];
  receive(inbox, places, count * sizeof *places);
  memset(values, 0, size + 1);
  for (size_t n = 0; n < count; ++n)
    if (pointers[n]) memcpy(values + places[n][0], pointers[n], places[n][1]);
    else values[size] = 1;
  transmit(line, values, size + 1);
}

static void print(Inbox* inbox, FILE* file, size_t size) {
  for (size_t part; size; size -= part) {
    char text[4096];
    receive(inbox, text, part = size < sizeof text ? size : sizeof text);
    fwrite(text, 1, part, file);
  }
}

static void obey(Inbox* inbox, Order order) {
  char* const at = (char*)order.a;
  pthread_t thread;
  switch (order.kind) {
    case WRITE: return receive(inbox, at, order.b);
    case READ: return transmit(line, at, order.b);
    case MEASURE: return transmit(line, &(uint64_t){strlen(at)}, 8);
    case GATHER: return gather(inbox, (void* const*)at, order.b, order.c);
    case COPY:
      for (uint64_t row = 0; row < order.d; ++row)
        memmove(at + row * order.e, (char*)order.b + row * order.f, order.c);
      return;
    case MAP: return map(at, order.b, order.c);
    case UNMAP: return (void)munmap(at, order.b);
    case PRINT: return print(inbox, order.a == 2 ? stderr : stdout, order.b);
    case CONFIRM: return transmit(line, "", 1);
    case COUNT_CALL: return count_call(order.a ? 1 : -1);
    case START_CALLBACKS: return (void)pthread_create(&thread, 0, run_callbacks, 0);
    case ABORT: fflush(0), abort();
  }
}

// A request starts with the function's number and room for the clock.
static uint64_t forward(void* request, size_t size) {
  const int program_errno = errno;
  start_clocks();
  memcpy((char*)request + 8, &(int64_t){enter_call()}, 8);
  if (line < 0) connect_thread();
  transmit(line, request, size);
  for (const int64_t end = real_ns() + poll_ns; real_ns() < end;)
    if (poll(&(struct pollfd){line, POLLIN}, 1, 0)) break;
  Inbox inbox;
  inbox.start = inbox.end = 0;
  Order order;
  while (receive(&inbox, &order, sizeof order), order.kind != RETURN) obey(&inbox, order);
  if (order.c) last_error = order.a;
  poll_ns = order.d;
  leave_call(order.b);
  errno = program_errno;
  return order.a;
}

static __attribute__((destructor)) void at_exit(void) {
  if (lifeline >= 0) __wavesweepExit();
}

// These concern only the calling thread.

hipError_t hipPeekAtLastError(void) { return last_error; }
hipError_t hipExtGetLastError(void) { return hipGetLastError(); }
hipError_t hipGetLastError(void) {
  const hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds, hipStream_t stream) {
  configurations[configured++ % MOST_NESTED_LAUNCHES] = (Configuration){grid, block, lds, stream};
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds, hipStream_t* stream) {
  const Configuration last = configurations[--configured % MOST_NESTED_LAUNCHES];
  *grid = last.grid, *block = last.block, *lds = last.lds, *stream = last.stream;
  return hipSuccess;
}
