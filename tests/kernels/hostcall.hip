// Asks the host for services by the protocol of ROCm's device library, one lane at a time.
#include <hip/hip_runtime.h>

using Word = unsigned long;
struct Header {
  Word next, lanes;
  unsigned service, is_waiting;
};
struct Buffer {
  Header* headers;
  Word (*payloads)[64][8];
  Word doorbell, free, ready, index_mask;
};

__device__ Word ask(unsigned service, Word first, const Word* rest, int count) {
  using Hidden = Buffer* const __attribute__((address_space(4)));
  Buffer& buffer = *((Hidden*)__builtin_amdgcn_implicitarg_ptr())[10];
  Word link = buffer.free;
  for (Word seen; (seen = atomicCAS(&buffer.free, link, buffer.headers[link].next)) != link;)
    link = seen;
  Header& header = buffer.headers[link & buffer.index_mask];
  volatile Word* slot = buffer.payloads[link][__lane_id()];
  slot[0] = first;
  for (int n = 0; n < count; ++n) slot[1 + n] = rest[n];
  header = {0, 1ul << __lane_id(), service, 1};
  for (Word seen; (seen = atomicCAS(&buffer.ready, header.next, link)) != header.next;)
    header.next = seen;
  while (atomicOr(&header.is_waiting, 0)) __builtin_amdgcn_s_sleep(1);
  return slot[0];
}

__global__ void print(const Word* message, int count, Word* results) {
  if (threadIdx.x != blockIdx.x) return;
  Word descriptor = 1;
  for (int sent = 0; sent < count; sent += 7) {
    const int length = min(7, count - sent);
    descriptor = (descriptor & ~0xe0ul) | length << 5 | (sent + length == count) << 1;
    descriptor = ask(2, descriptor, message + sent, length);
  }
  results[blockIdx.x] = descriptor;
}

__global__ void borrow(Word* result, unsigned service) {
  const Word bytes = 4096, address = ask(service, 0, &bytes, 1);
  *(volatile Word*)(address + bytes - 8) = 42;
  result[0] = *(volatile Word*)(address + bytes - 8);
  ask(service, address, &bytes, 1);
  result[1] = *(volatile Word*)address;
}
