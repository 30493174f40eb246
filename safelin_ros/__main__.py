"""`python -m safelin_ros` is the `safelin` command."""

import sys

from safelin_ros.cli.main import main

sys.exit(main())
