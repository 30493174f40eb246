"""Exact regret and speed of PO-LSBE."""
