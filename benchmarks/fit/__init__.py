"""What `safelin fit` achieves on real logs, on Gymnasium's pendulum, under delay, and at scale."""
