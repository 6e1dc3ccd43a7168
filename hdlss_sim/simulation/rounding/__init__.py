"""Finding values that float64 cannot compute, by moving their inputs in the last place."""
