from engine.timing.stream import TimedStream as SampledStream
