"""Stored sums become estimates, fits, figures and a report."""
