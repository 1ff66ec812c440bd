"""Real servers, workers, databases and brokers for tests and benchmarks."""
