include tests/harness.am
