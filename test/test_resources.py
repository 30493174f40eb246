import runpy
import shutil
from pathlib import Path

import pytest

from safelin_ros import resources
from safelin_ros.errors import SafelinError

REPOSITORY = Path(__file__).resolve().parents[1]


def install_package(site_packages):
    package = site_packages / "safelin_ros"
    package.mkdir(parents=True)
    shutil.copy(resources.__file__, package)
    return package


def config_directory_seen_from(package):
    return runpy.run_path(str(package / "resources.py"))["config_directory"]()


def test_checkout_uses_its_own_config():
    assert resources.config_directory() == REPOSITORY / "config"


@pytest.mark.parametrize(
    "site_packages",
    ["lib/python3.12/site-packages", "local/lib/python3.10/dist-packages", "Lib/site-packages", "."],
)
def test_installed_package_uses_the_nearest_share_folder(tmp_path, site_packages):
    prefix = tmp_path / "install"
    for root in (tmp_path, prefix):
        (root / "share/safelin_ros/config").mkdir(parents=True)
    package = install_package(prefix / site_packages)

    assert config_directory_seen_from(package) == prefix / "share/safelin_ros/config"


def test_symlink_install_uses_the_checkout(tmp_path):
    link = tmp_path / "safelin_ros"
    link.symlink_to(REPOSITORY / "safelin_ros")

    assert config_directory_seen_from(link) == REPOSITORY / "config"


def test_install_without_data_is_refused_even_beside_another_projects_config(tmp_path):
    package = install_package(tmp_path)
    (tmp_path / "config").mkdir()

    with pytest.raises(SafelinError, match="reinstall"):
        config_directory_seen_from(package)
