"""Compare systems over languages."""
