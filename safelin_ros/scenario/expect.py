"""The `expect:` section of a scenario."""

from safelin_ros.settings import Settings


class ExpectSettings(Settings):
    """What a run must show to pass, besides crossing no limit."""
