"""Many estimates over one prepared table."""
