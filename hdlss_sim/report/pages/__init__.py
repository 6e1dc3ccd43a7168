"""The report, the index and the ledger."""
