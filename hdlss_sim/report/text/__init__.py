"""Names, numbers and mathematics, written safely for each medium."""
