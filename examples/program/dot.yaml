description: A whole HIP program, by its size and the threads in a block
parameters:
  n: 1048576
  block: {default: 256, low: 64, high: 1024, meaning: threads in a block}
build: wavesweep hipcc -DBLOCK={block} dot.hip -o dot
run: ./dot {n}
time: time {ms} ms
