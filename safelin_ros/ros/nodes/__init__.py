"""One file for each node."""

from safelin_ros.threads import use_one_thread

# A node's entry point imports this package before anything that loads NumPy.
use_one_thread()
