"""Tests of hypotheses on real data."""
