"""Stage 3: from scores and recordings to tidy tables, each with a description of its figure."""
