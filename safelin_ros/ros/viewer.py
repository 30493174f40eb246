"""Opens rqt on the shipped perspective once the filter is up, as rqt_plot drops a topic it cannot find."""

import os
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import rclpy

from safelin_ros.resources import config_directory


def wait_for_safety(namespace: str) -> str:
    """The topic's full name, once it has a publisher."""
    rclpy.init(args=[])
    node = rclpy.create_node("safelin_viewer", namespace=namespace)
    topic: str = node.resolve_topic_name("safety")
    while not node.count_publishers(topic):
        time.sleep(0.2)
    node.destroy_node()
    rclpy.shutdown()
    return topic


def main(namespace: str) -> None:
    perspective = config_directory() / "safelin.perspective"
    if (topic := wait_for_safety(namespace)) != "/safety":
        text = perspective.read_text().replace("'/safety/", f"'{topic}/")
        perspective = Path(tempfile.mkdtemp(prefix="safelin-")) / perspective.name
        perspective.write_text(text)
    os.execvp("rqt", ["rqt", "--perspective-file", str(perspective)])


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(sys.argv[1])
