"""Long statistics and all timing. Each module runs as `python -m benchmarks.NAME` and prints Markdown."""

from safelin_ros.threads import use_one_thread

use_one_thread()
