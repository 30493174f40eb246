"""Episodes, batches, logs, fitting, verdicts and reports."""
