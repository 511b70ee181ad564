"""Questions, answers and the rules that join them. Nothing here does I/O."""
