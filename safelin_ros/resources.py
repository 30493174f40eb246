"""Where the files that ship with the package are, however it was installed."""

from pathlib import Path

from safelin_ros.errors import SafelinError


def config_directory() -> Path:
    """The folder of shipped scenarios, robot descriptions and viewer layouts.

    A checkout, an editable install and `colcon build --symlink-install` run from the source tree, which
    has `config/` beside the package. A wheel and a plain `colcon build` put it in `share/safelin_ros/`
    under the prefix that holds the package.
    """
    package = Path(__file__).resolve().parent
    # A site-packages folder may hold another project's `config`, but not our ament marker.
    if (package.parent / "resource" / "safelin_ros").is_file():
        return package.parent / "config"
    for prefix in package.parents:
        installed = prefix / "share" / "safelin_ros" / "config"
        if installed.is_dir():
            return installed
    raise SafelinError(f"no share/safelin_ros/config in any folder above {package}: reinstall safelin_ros")
