"""Values and vectors of a batch of matrices, real or complex, to relative accuracy."""
